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
      - uses: OWNER/teardown@v0.2.0
        with:
          command: sweep
          # Owners are warned one night, and their clusters are deleted the next. A grace period of a full 24h would
          # often miss that run. Add `--data delete` once you trust the selection.
          args: >-
            --older-than 3d --match ci-* --all-regions --grace 20h
            --timeout 50m --account ${{ vars.SWEEP_ACCOUNT }}
        env:
          TEARDOWN_NOTIFY_URL: ${{ secrets.SWEEP_WEBHOOK }}
          GITHUB_TOKEN: ${{ github.token }}
