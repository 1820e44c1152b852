name: teardown
description: Remove everything that a Kubernetes cluster has in AWS, and prove it
branding: { icon: trash-2, color: red }
inputs:
  command:
    description: cluster, expire, verify or sweep
    default: cluster
  id:
    description: The cluster's name or EKS ARN. Leave it out for a sweep, or with --tag in args
    default: ""
  args:
    description: More arguments, separated by spaces or lines. No shell reads them, so they take no quotes
    default: ""
  with-related:
    description: For cluster, also remove what it used and that bears its name, if nothing else uses it
    default: "false"
  strict:
    description: For cluster and verify, fail if anything related remains
    default: "false"
  version:
    description: The release to download, such as v0.2.0. Without it, the Action's own version
    default: ""
  binary:
    description: The path of a teardown to run instead of downloading one
    default: ""
outputs:
  result:
    description: clean, incomplete, planned, failed or interrupted
    value: ${{ steps.teardown.outputs.result }}
  report:
    description: The path of the JSON report
    value: ${{ steps.teardown.outputs.report }}
runs:
  using: composite
  steps:
    - id: teardown
      shell: bash
      # Inputs travel in the environment, so that none is ever read as a command.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ID: ${{ inputs.id }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_WITH_RELATED: ${{ inputs.with-related }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_VERSION: ${{ inputs.version }}
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
      run: exec "$GITHUB_ACTION_PATH/scripts/action"
