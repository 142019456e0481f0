# Plans every root module under infra/, and submits the results.
# Add this job to .gitlab-ci.yml, and create a pipeline schedule for the default branch.
# It needs the CI/CD variables DRIFTLINE_SERVER and DRIFTLINE_TOKEN (masked; a token
# that may upload), and read-only credentials for your cloud.
drift-scan:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: drift-scan
  timeout: 2h
  variables:
    TOFU_VERSION: "1.11.5"
  before_script:
    - |
      release="https://github.com/opentofu/opentofu/releases/download/v$TOFU_VERSION"
      archive="tofu_${TOFU_VERSION}_linux_$(go env GOARCH).tar.gz"
      curl -fsSL -o "/tmp/$archive" "$release/$archive"
      curl -fsSL "$release/tofu_${TOFU_VERSION}_SHA256SUMS" | (cd /tmp && sha256sum --check --ignore-missing)
      tar -xzf "/tmp/$archive" -C /usr/local/bin tofu
    - go install github.com/driftline-dev/driftline/cmd/driftline@latest
  script:
    - driftline scan infra --prefix "$CI_PROJECT_PATH"
