# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1h
tests:
  - interval: 1h
    input_series:
      - series: hipgauge_verdict{command="run",report="health",instance="n1:9100",verdict="pass"}
        values: 1 0 0 1
      - series: hipgauge_verdict{command="run",report="health",instance="n1:9100",verdict="regression"}
        values: 0 1 0 0
      - series: hipgauge_verdict{command="run",report="health",instance="n1:9100",verdict="incomplete"}
        values: 0 0 1 0
    alert_rule_test:
      - {eval_time: 0h, alertname: HipgaugeRegression}
      - eval_time: 1h
        alertname: HipgaugeRegression
        exp_alerts:
          - exp_labels: {command: run, report: health, instance: "n1:9100", verdict: regression, severity: warning}
            exp_annotations: {summary: "hipgauge run (health.prom) on n1:9100 found something slow"}
      - {eval_time: 1h, alertname: HipgaugeCannotVouch}
      - eval_time: 2h
        alertname: HipgaugeCannotVouch
        exp_alerts:
          - exp_labels: {command: run, report: health, instance: "n1:9100", verdict: incomplete, severity: warning}
            exp_annotations: {summary: "hipgauge run (health.prom) on n1:9100 gave no verdict"}
      - {eval_time: 3h, alertname: HipgaugeRegression}

  # One GPU is measured every hour, and the other only at the start.
  - interval: 1h
    input_series:
      - series: hipgauge_run_timestamp_seconds{command="run",report="health",instance="n1:9100",host="n1",gpu="a"}
        values: 0+3600x50
      - series: hipgauge_run_timestamp_seconds{command="run",report="health",instance="n1:9100",host="n1",gpu="b"}
        values: 0+0x50
    alert_rule_test:
      - {eval_time: 47h, alertname: HipgaugeStale}
      - eval_time: 49h
        alertname: HipgaugeStale
        exp_alerts:
          - exp_labels: {command: run, report: health, instance: "n1:9100", host: n1, severity: warning}
            exp_annotations: {summary: hipgauge run (health.prom) has had no run of n1 for two days}
