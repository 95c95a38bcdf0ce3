# Copy to .github/workflows/. In the repository's settings, set Pages to deploy from GitHub Actions.
name: hipgauge nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: hipgauge-nightly

jobs:
  measure:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    env:
      HIPGAUGE_PRESET: amd
    outputs:
      site: ${{ steps.site.outcome }}
    steps:
      - uses: actions/checkout@v4
      - name: Install hipgauge
        run: |
          python3 -m venv .venv
          .venv/bin/pip install .
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Measure, gate and track
        # The history lives on the runner, outside the workspace. Back it up.
        run: |
          bench=$(examples/ci/build.sh)
          examples/ci/nightly.sh "$HOME/hipgauge/history.db" gate.md site --bench "$bench"
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - id: site
        if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.site == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
