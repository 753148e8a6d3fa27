name: Release
on:
  push:
    tags: ["v*"]
  # A run started by hand builds and tries everything, and publishes nothing.
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/byline${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      # The archive takes the wheel's binary, which on Linux is linked against an old glibc.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "byline ${GITHUB_REF_NAME#v}"
      - name: Find the example's pasted function
        run: |
          "$BINARY" audit examples/toolshed --fail-on none | grep style-divergence
      - run: packaging/archive.sh "$BINARY" "$TARGET" archives
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            wheels
            archives
  github:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mv wheels/* archives
          cd archives
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./* ../SHA256SUMS
  pypi:
    # Set this variable once PyPI trusts the workflow as the publisher of the package's name.
    if: github.event_name == 'push' && vars.PUBLISH_TO_PYPI == 'true'
    needs: build
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
