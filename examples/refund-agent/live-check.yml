# Copy to .github/workflows/. It makes a real refund each time, so give it a sandbox's address and key.
name: Orders API drift

on:
  workflow_dispatch:
  schedule:
    - cron: "40 4 * * 3" # Wednesdays, 04:40 UTC

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: node --test examples/refund-agent/refund.test.mjs
        env:
          OFFTAPE_MODE: drift
          ORDERS_UPSTREAM: ${{ vars.ORDERS_SANDBOX_URL }}
          ORDERS_API_KEY: ${{ secrets.ORDERS_SANDBOX_KEY }}
