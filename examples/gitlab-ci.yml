# Copy to .gitlab-ci.yml, and add a nightly pipeline schedule. It expects a shell runner on the GPU machine.
stages: [measure, publish]

variables:
  HIPGAUGE_PRESET: amd

.on-gpu:
  stage: measure
  tags: [gpu]
  resource_group: gpu # two jobs on one GPU would disturb each other
  before_script:
    - python3 -m venv .venv
    - .venv/bin/pip install .
    - export PATH="$PWD/.venv/bin:$PATH"

nightly:
  extends: .on-gpu
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - bench=$(examples/ci/build.sh)
    # The history lives on the runner, outside the workspace. Back it up.
    - examples/ci/nightly.sh "$HOME/hipgauge/history.db" gate.xml public --bench "$bench"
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
    - examples/ci/pull-request.sh "$CI_MERGE_REQUEST_DIFF_BASE_SHA" ab.xml --time 3m
  artifacts:
    when: always
    reports:
      junit: ab.xml
