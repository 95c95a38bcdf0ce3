# Copy to .github/workflows/ in the repository that builds the runtime.
name: hipgauge pull request

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: hipgauge-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    # A fork can edit this line, so also require approval for its workflows in the repository's settings.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    env:
      HIPGAUGE_WHEEL: ${{ vars.HIPGAUGE_WHEEL }} # set it to the path or address of hipgauge's wheel
      # Your build, and the folder in which it leaves libamdhip64.so. ROCm's Release build strips the symbols that reports need.
      HIPGAUGE_BUILD: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build --parallel "$(nproc)"
      HIPGAUGE_LIBDIR: build/hipamd/lib
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install hipgauge
        # Only its command goes on the PATH, so that your build keeps its own Python.
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install "$HIPGAUGE_WHEEL"
          mkdir "$RUNNER_TEMP/bin" && ln -s "$RUNNER_TEMP/venv/bin/hipgauge" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Compare with the merge base
        run: |
          shared=$(hipgauge doctor --platform sim --prefix)/share/hipgauge
          "$shared/examples/ci/pull-request.sh" "origin/$GITHUB_BASE_REF" ab.md --time 3m
      - name: Keep the runs
        if: ${{ !cancelled() }}
        id: runs
        uses: actions/upload-artifact@v4
        with:
          name: hipgauge-runs-${{ github.run_attempt }}
          path: hipgauge-runs
          if-no-files-found: ignore
      - name: Write the job summary, and comment
        if: ${{ !cancelled() && hashFiles('ab.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          RUNS: ${{ steps.runs.outputs.artifact-id }}
        run: |
          if [ -n "$RUNS" ]; then
            fetch="gh run download $GITHUB_RUN_ID -R $GITHUB_REPOSITORY -n hipgauge-runs-$GITHUB_RUN_ATTEMPT -D hipgauge-runs"
            printf '\nThe commands above need the runs:\n\n    %s\n' "$fetch" >> ab.md
          fi
          cat ab.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file ab.md
