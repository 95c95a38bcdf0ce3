# Alert rules for the files that `--output NAME.prom` writes for node_exporter's textfile collector.
groups:
  - name: hipgauge
    rules:
      - alert: HipgaugeRegression
        expr: hipgauge_verdict{verdict="regression"} == 1
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} ({{ $labels.report }}.prom) on {{ $labels.instance }} found something slow

      - alert: HipgaugeCannotVouch
        expr: hipgauge_verdict{verdict="incomplete"} == 1
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} ({{ $labels.report }}.prom) on {{ $labels.instance }} gave no verdict

      # A job that no longer starts, or is killed outright, leaves the last file and its verdict in place.
      - alert: HipgaugeStale
        expr: time() - min by (instance, host, command, report) (hipgauge_run_timestamp_seconds) > 2 * 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} ({{ $labels.report }}.prom) has had no run of {{ $labels.host }} for two days
