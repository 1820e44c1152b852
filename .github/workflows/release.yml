name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # One compiler process needs about 8 GB. The Linux runners have 16 GB, but only 8 GB in a private repository.
        include:
          # An old glibc, so that the binaries start on older systems too.
          - { runner: ubuntu-24.04, container: "rust:1.95-bullseye", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bullseye", target: aarch64-unknown-linux-gnu }
          # The Intel runner has 14 GB and the Arm ones have 7 GB, so the Arm binary is cross-compiled.
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
          - { runner: macos-26-intel, target: aarch64-apple-darwin, cross: true }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
      # This leaves memory for the biggest crate.
      CARGO_BUILD_JOBS: 2
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the crate's version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - uses: astral-sh/setup-uv@v7
        with:
          enable-cache: false
      - name: Build the wheel
        run: uvx maturin@1.17.1 build --profile dist --locked --target "$TARGET" --compatibility pypi --out .
      - name: Check that the wheel installs and starts
        if: ${{ !matrix.cross }}
        run: uvx --from ./teardown_k8s-*.whl teardown --version
      - name: Pack the wheel's binary as an archive
        run: |
          unzip -j teardown_k8s-*.whl '*.data/scripts/teardown'
          tar -czf "teardown-$TARGET.tar.gz" teardown LICENSE README.md
          shasum -a 256 "teardown-$TARGET.tar.gz" > "teardown-$TARGET.tar.gz.sha256"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            teardown-*.tar.gz*
            teardown_k8s-*.whl
  # Whatever was built is published. Running the failed jobs again adds the rest.
  publish:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Create the release, or add to it
        run: |
          if ! compgen -G 'teardown-*.tar.gz'; then
            echo "::error title=No release::Every build failed."
            exit 1
          elif gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber teardown*
          else
            gh release create "$GITHUB_REF_NAME" --generate-notes teardown*
          fi
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
      - name: Fail if the release is incomplete
        if: needs.build.result != 'success'
        run: |
          echo "::error title=Incomplete release::It has only $(echo teardown-*.tar.gz). Run the failed jobs again."
          exit 1
  # This is off until the repository variable PUBLISH_TO_PYPI is `true`. PyPI must trust this file and environment.
  pypi:
    needs: build
    if: ${{ !cancelled() && vars.PUBLISH_TO_PYPI == 'true' }}
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: mkdir dist && mv teardown_k8s-*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
