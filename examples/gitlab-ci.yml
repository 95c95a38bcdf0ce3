# Copy to .gitlab-ci.yml in the repository that builds the runtime, and add a nightly pipeline schedule.
# It expects a shell runner on the GPU machine, and the CI/CD variable HIPGAUGE_WHEEL: the path or address of hipgauge's wheel.
stages: [measure, publish]

variables:
  # Your build, and the folder in which it leaves libamdhip64.so. ROCm's Release build strips the symbols that reports need.
  HIPGAUGE_BUILD: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build --parallel 16
  HIPGAUGE_LIBDIR: build/hipamd/lib

.on-gpu:
  stage: measure
  tags: [gpu]
  resource_group: gpu # two jobs on one GPU would disturb each other
  before_script:
    - python3 -m venv "$HOME/hipgauge/venv"
    - $HOME/hipgauge/venv/bin/pip install "$HIPGAUGE_WHEEL"
    # Only its command goes on the PATH, so that your build keeps its own Python.
    - mkdir -p "$HOME/hipgauge/bin" && ln -sf ../venv/bin/hipgauge "$HOME/hipgauge/bin/"
    - export PATH="$HOME/hipgauge/bin:$PATH"
    - shared=$(hipgauge doctor --platform sim --prefix)/share/hipgauge

nightly:
  extends: .on-gpu
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    # The history lives on the runner, outside the workspace. Back it up.
    - $shared/examples/ci/nightly.sh "$HOME/hipgauge/history.db" gate.xml public
  artifacts:
    when: always
    paths: [public]
    reports:
      junit: gate.xml

pages:
  stage: publish
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - test -f public/index.html
  artifacts:
    paths: [public]

merge-request:
  extends: .on-gpu
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - $shared/examples/ci/pull-request.sh "$CI_MERGE_REQUEST_DIFF_BASE_SHA" ab.xml --time 3m
  artifacts:
    when: always
    paths: [hipgauge-runs]
    reports:
      junit: ab.xml
