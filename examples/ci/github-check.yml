# Judges a pull request's plan, writes the findings to the job summary, and fails on critical ones.
# Save as .github/workflows/drift-check.yml. It needs no Driftline server.
name: Drift check

on:
  pull_request:
    paths: ["infra/**"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
        working-directory: infra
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

      - run: |
          tofu init -input=false
          tofu plan -input=false -lock=false -out="$RUNNER_TEMP/plan"
          tofu show -json "$RUNNER_TEMP/plan" | driftline check --format markdown --fail-on critical - | tee -a "$GITHUB_STEP_SUMMARY"
