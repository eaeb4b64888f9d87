name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
    defaults:
      run:
        shell: bash -leo pipefail {0} # A login shell has the tools on its PATH.
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The changelog starts at the previous tag.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false # What is published is built from source.
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: release
          create-args: >-
            --channel conda-forge
            goreleaser=2 kubectl-krew k9s tmux etcd kubernetes-server=1.34.3 kubernetes-client=1.34.3
      - run: KUBEBUILDER_ASSETS="$CONDA_PREFIX/bin" make release-check
      - run: goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
