name: e2e
on: pull_request
permissions:
  contents: read
  id-token: write
env:
  CLUSTER: ci-${{ github.run_id }}-${{ github.run_attempt }}
jobs:
  e2e:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.E2E_ROLE }}
          aws-region: us-west-2
      # It tags all that it makes with e2e-cluster=$CLUSTER.
      - run: ./run-e2e "$CLUSTER"
      # Those credentials last an hour, and the test may have used most of it.
      - if: always()
        uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.E2E_ROLE }}
          aws-region: us-west-2
          unset-current-credentials: true
      # A cancelled job gets five minutes, so it only hands its cluster to the next sweep.
      - if: always()
        uses: OWNER/teardown@v0.2.0
        with:
          command: ${{ job.status == 'cancelled' && 'expire' || 'cluster' }}
          id: ${{ env.CLUSTER }}
          # `expire` takes no --data. After a test that passed, finding no cluster means a wrong name or region.
          args: >-
            --account ${{ vars.E2E_ACCOUNT }} --also-tagged e2e-cluster=${{ env.CLUSTER }}
            ${{ job.status != 'cancelled' && '--data delete' || '' }}
            ${{ job.status == 'success' && '--must-exist' || '' }}
        env:
          TEARDOWN_MAX_AGE: 12h
