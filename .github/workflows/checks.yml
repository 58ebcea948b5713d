name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
      - run: PATH="$RUNNER_TEMP/micromamba:$PATH" make lint lint-plugins lint-workflows wheels

  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.13
            3.11
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
      - name: Install the real parts
        run: |
          sudo apt-get update
          sudo DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
            emacs-nox iproute2 jackd2 libfaketime neovim openssh-server tmux webkit2gtk-driver wine wine64 xvfb
          PATH="$RUNNER_TEMP/micromamba:$PATH" make agents axe windows-python
      - name: Let the agents have network namespaces of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test test-real
      - run: make test-lowest test-3.13
      - run: make soak ARGS="--requests 500"

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: brew install tmux
      - run: make axe
      - run: make test test-real
