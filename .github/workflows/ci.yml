name: ci
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read
env:
  CARGO_TARGET_DIR: /home/runner/.cache/teardown/target
jobs:
  test:
    # One compiler process needs about 8 GB, so a private repository needs a larger runner than this.
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/teardown
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', 'scripts/requirements.txt') }}
      - run: .ci/run ${{ github.event_name == 'schedule' && '--full' || '' }}
  deny:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
