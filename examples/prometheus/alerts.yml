# Alert rules for the files that `--output NAME.prom` writes for node_exporter's textfile collector.
groups:
  - name: hipgauge
    rules:
      - alert: HipgaugeRegression
        expr: hipgauge_verdict{verdict="regression"} == 1
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} on {{ $labels.instance }} found something slow

      - alert: HipgaugeCannotVouch
        expr: hipgauge_verdict{verdict="incomplete"} == 1
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} on {{ $labels.instance }} cannot vouch for its run

      # A command that ends in an error leaves the last file, and its verdict, in place.
      - alert: HipgaugeStale
        expr: time() - min by (instance, host, command) (hipgauge_run_timestamp_seconds) > 2 * 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: hipgauge {{ $labels.command }} has had no run of {{ $labels.host }} for two days
