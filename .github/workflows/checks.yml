# This workflow has never been run. The checks have passed only on Linux, through .ci/run.
name: checks

on: [push, pull_request]

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings, since tests compare the bytes of files
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # a test runs an earlier release from the history
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"

      - name: Run the checks, with the real hosts
        if: runner.os == 'Linux'
        run: |
          # The hosts run in a network namespace, which Ubuntu denies to ordinary users.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run

      # These are the checks of .ci/run, whose set-up needs apt and Linux namespaces.
      - name: Run the checks, without the real hosts
        if: runner.os != 'Linux'
        run: |
          unset CI  # so that a test which needs Linux is skipped, and does not fail
          uv sync --locked
          uv run ruff check .
          uv run ruff format --check .
          uv run mypy --strict --platform linux src
          uv run lint-imports
          uv run pytest -m 'not slow and not live'
