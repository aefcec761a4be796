# The chart fills in NAMESPACE and RUNBOOK. Every replica reports the same backlogs, errors and space, so they are never summed.
groups:
- name: deltagate
  rules:
  - alert: DeltagateSinkDown
    expr: >-
      min by (namespace, kind, sink) (deltagate_sink_up{namespace="NAMESPACE"}) == 0
      and max by (namespace, kind, sink) (deltagate_backlog_files{namespace="NAMESPACE"}) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }}/{{ $labels.sink }} is down, and its files wait."
      runbook_url: "RUNBOOK#a-sink-is-down"
  - alert: DeltagateBacklogOld
    expr: max by (namespace, kind, sink) (deltagate_backlog_oldest_seconds{namespace="NAMESPACE"}) > 3600
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "A file has waited {{ $value | humanizeDuration }} for {{ $labels.kind }}/{{ $labels.sink }}."
      runbook_url: "RUNBOOK#a-sink-is-down"
  - alert: DeltagateFilesHaveErrors
    expr: max by (namespace, data_source) (deltagate_unacknowledged_errors{namespace="NAMESPACE"}) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "DataSource/{{ $labels.data_source }} has files with an unacknowledged error: {{ $value }}."
      runbook_url: "RUNBOOK#files-have-errors"
  - alert: DeltagateStoreVolumeLow
    expr: >-
      max by (namespace) (deltagate_store_free_bytes{namespace="NAMESPACE"})
      / max by (namespace) (deltagate_store_total_bytes{namespace="NAMESPACE"}) < 0.1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "Only {{ $value | humanizePercentage }} of the store's volume is free for files."
      runbook_url: "RUNBOOK#a-volume-runs-low"
  - alert: DeltagateSinkVolumeLow
    expr: >-
      max by (namespace, kind, sink) (deltagate_sink_free_bytes{namespace="NAMESPACE"})
      / max by (namespace, kind, sink) (deltagate_sink_total_bytes{namespace="NAMESPACE"}) < 0.1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "Only {{ $value | humanizePercentage }} of the volume of {{ $labels.kind }}/{{ $labels.sink }} is free for files."
      runbook_url: "RUNBOOK#a-volume-runs-low"
  - alert: DeltagatePullFails
    expr: max by (namespace, data_source) (deltagate_pull_failing{namespace="NAMESPACE"}) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "The pull of DataSource/{{ $labels.data_source }} fails."
      runbook_url: "RUNBOOK#a-pull-fails"
  # The window is shorter than the wait, so that one refusal raises nothing.
  - alert: DeltagateSendersRefused
    expr: sum by (namespace, code) (rate(deltagate_requests_total{namespace="NAMESPACE", action="ingress", code=~"413|429|5.."}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "Senders keep getting {{ $labels.code }}."
      runbook_url: "RUNBOOK#senders-are-refused"
  - alert: DeltagateDown
    expr: absent(deltagate_catalog_transactions_total{namespace="NAMESPACE"})
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "No pod of the data plane can be scraped."
      runbook_url: "RUNBOOK#senders-are-refused"
