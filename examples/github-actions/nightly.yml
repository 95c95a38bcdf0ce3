# Copy to .github/workflows/ in the repository that builds the runtime.
# In its settings, set Pages to deploy from GitHub Actions.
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
      HIPGAUGE_WHEEL: ${{ vars.HIPGAUGE_WHEEL }} # set it to the path or address of hipgauge's wheel
      # Your build, and the folder in which it leaves libamdhip64.so. ROCm's Release build strips the symbols that reports need.
      HIPGAUGE_BUILD: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build --parallel "$(nproc)"
      HIPGAUGE_LIBDIR: build/hipamd/lib
    outputs:
      site: ${{ steps.site.outcome }}
    steps:
      - uses: actions/checkout@v4
      - name: Install hipgauge
        # Only its command goes on the PATH, so that your build keeps its own Python.
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install "$HIPGAUGE_WHEEL"
          mkdir "$RUNNER_TEMP/bin" && ln -s "$RUNNER_TEMP/venv/bin/hipgauge" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Build, measure, gate and track
        # The history lives on the runner, outside the workspace. Back it up.
        run: |
          shared=$(hipgauge doctor --platform sim --prefix)/share/hipgauge
          "$shared/examples/ci/nightly.sh" "$HOME/hipgauge/history.db" gate.md site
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
