name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
env:
  CARGO_TARGET_DIR: ${{ github.workspace }}/../target
jobs:
  all:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: . -> ../target
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
  # The one runner here with Arm's NEON kernel.
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: . -> ../target
      - run: cargo test --release
