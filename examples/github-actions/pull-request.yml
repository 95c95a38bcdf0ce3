# Copy to .github/workflows/.
name: hipgauge pull request

on: pull_request

permissions:
  contents: read

concurrency:
  group: hipgauge-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    # A fork can edit this line, so also require approval for its workflows in the repository's settings.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 30
    env:
      HIPGAUGE_PRESET: amd
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install hipgauge
        run: |
          python3 -m venv .venv
          .venv/bin/pip install .
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Compare with the merge base
        run: examples/ci/pull-request.sh "origin/$GITHUB_BASE_REF" ab.md --time 3m
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('ab.md') != '' }}
        run: cat ab.md >> "$GITHUB_STEP_SUMMARY"
