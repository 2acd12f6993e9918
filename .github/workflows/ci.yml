name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        targets: [lint test test-slow, test-openmmlab, test-package]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: matrix.targets == 'test-openmmlab'
        uses: actions/cache@v4
        with:
          path: ~/.cache/mmseg-istd/wheels
          key: mmcv-${{ runner.os }}-${{ hashFiles('requirements/constraints.txt') }}
          restore-keys: mmcv-${{ runner.os }}-
      - run: make ${{ matrix.targets }}
