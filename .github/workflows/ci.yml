name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that --isolate and its tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: CHROMIUM="$(command -v google-chrome)" .ci/run
