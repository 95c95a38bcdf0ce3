# Copy to .github/. It tells actionlint the runner's own label.
self-hosted-runner:
  labels: [gpu]
