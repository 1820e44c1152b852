name: sweep
on:
  schedule:
    - cron: "23 3 * * *"
permissions:
  actions: read
  id-token: write
concurrency: sweep
jobs:
  sweep:
    runs-on: ubuntu-latest
    steps:
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.SWEEP_ROLE }}
          aws-region: us-west-2
      - uses: OWNER/teardown@v0.1.0
        with:
          command: sweep
          args: --older-than 6h --match ci-* --all-regions --data delete --timeout 50m --account ${{ vars.SWEEP_ACCOUNT }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
