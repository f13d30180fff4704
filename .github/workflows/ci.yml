name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: python:3.15-bookworm
      # The test SLURM makes namespaces and device files of its own.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # A test runs an earlier release.
      - run: git config --global safe.directory "$PWD"
      - run: .ci/run
