# Plans every root module under infra/ each morning, and submits the results.
# Save as .github/workflows/drift.yml. It needs the variable DRIFTLINE_SERVER
# and the secret DRIFTLINE_TOKEN, a token that may upload.
name: Drift scan

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: drift-scan

jobs:
  scan:
    # History is for the default branch alone.
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: opentofu/setup-opentofu@v2
        with:
          tofu_wrapper: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/driftline-dev/driftline/cmd/driftline@latest

      # Sign in to your cloud here. Read-only access is enough.

      - run: driftline scan infra --prefix "$GITHUB_REPOSITORY"
        env:
          DRIFTLINE_SERVER: ${{ vars.DRIFTLINE_SERVER }}
          DRIFTLINE_TOKEN: ${{ secrets.DRIFTLINE_TOKEN }}
