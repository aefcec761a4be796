# For "promtool test rules", beside the chart's rules for the namespace "files".
rule_files: [rules.yaml]
tests:
- name: a bad night on two replicas
  interval: 1m
  input_series:
  - {series: 'deltagate_sink_up{namespace="files",pod="a",kind="DataSink",sink="s"}', values: 0x20}
  - {series: 'deltagate_sink_up{namespace="files",pod="b",kind="DataSink",sink="s"}', values: 1x20}
  - {series: 'deltagate_backlog_files{namespace="files",pod="a",kind="DataSink",sink="s"}', values: 9x20}
  - {series: 'deltagate_backlog_oldest_seconds{namespace="files",pod="a",kind="DataSink",sink="s"}', values: 7200x20}
  - {series: 'deltagate_unacknowledged_errors{namespace="files",pod="a",data_source="d"}', values: 3x20}
  - {series: 'deltagate_unacknowledged_errors{namespace="files",pod="b",data_source="d"}', values: 3x20}
  - {series: 'deltagate_store_free_bytes{namespace="files"}', values: 9x20}
  - {series: 'deltagate_store_total_bytes{namespace="files"}', values: 100x20}
  - {series: 'deltagate_sink_free_bytes{namespace="files",kind="EgressSink",sink="s"}', values: 0x20}
  - {series: 'deltagate_sink_total_bytes{namespace="files",kind="EgressSink",sink="s"}', values: 100x20}
  - {series: 'deltagate_pull_failing{namespace="files",data_source="d"}', values: 1x20}
  - {series: 'deltagate_requests_total{namespace="files",action="ingress",code="503"}', values: 0+1x20}
  - {series: 'deltagate_catalog_transactions_total{namespace="other"}', values: 0+1x20}
  promql_expr_test:
  - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
    eval_time: 20m
    exp_samples: [{labels: "{}", value: 8}]
  alert_rule_test:
  - alertname: DeltagateFilesHaveErrors
    eval_time: 20m
    exp_alerts:
    - exp_labels: {namespace: files, data_source: d, severity: warning}
      exp_annotations:
        summary: "DataSource/d has files with an unacknowledged error: 3."
        runbook_url: https://docs.example/runbook#files-have-errors
- name: hiccups, and trouble elsewhere
  interval: 1m
  input_series:
  - {series: 'deltagate_sink_up{namespace="files",kind="DataSink",sink="s"}', values: 1x15 0x2 1x3}
  - {series: 'deltagate_backlog_files{namespace="files",kind="DataSink",sink="s"}', values: 9x20}
  - {series: 'deltagate_unacknowledged_errors{namespace="other",data_source="d"}', values: 3x20}
  - {series: 'deltagate_store_free_bytes{namespace="files"}', values: 10x20}
  - {series: 'deltagate_store_total_bytes{namespace="files"}', values: 100x20}
  - {series: 'deltagate_requests_total{namespace="files",action="ingress",code="503"}', values: 0x5 1x15}
  - {series: 'deltagate_requests_total{namespace="files",action="ingress",code="200"}', values: 0+9x20}
  - {series: 'deltagate_catalog_transactions_total{namespace="files"}', values: 0+1x20}
  promql_expr_test:
  - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
    eval_time: 20m
    exp_samples: []
