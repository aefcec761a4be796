# The panels of the dashboard, three to a row. Each has a unit, and one query for each legend.
- title: Backlog
  unit: short
  queries:
    "{{kind}}/{{sink}}": max by (kind, sink) (deltagate_backlog_files{namespace="$namespace"})
- title: Oldest waiting file
  unit: s
  queries:
    "{{kind}}/{{sink}}": max by (kind, sink) (deltagate_backlog_oldest_seconds{namespace="$namespace"})
- title: Unacknowledged errors
  unit: short
  queries:
    "{{data_source}}": max by (data_source) (deltagate_unacknowledged_errors{namespace="$namespace"}) > 0
- title: Sinks down and pulls failing
  unit: bool_yes_no
  queries:
    "{{kind}}/{{sink}}": 1 - min by (kind, sink) (deltagate_sink_up{namespace="$namespace"}) > 0
    "pull of {{data_source}}": max by (data_source) (deltagate_pull_failing{namespace="$namespace"}) > 0
- title: Files in
  unit: cps
  queries:
    "{{data_source}}": sum by (data_source) (rate(deltagate_ingested_files_total{namespace="$namespace"}[$__rate_interval])) > 0
    "took no route": sum(rate(deltagate_unrouted_files_total{namespace="$namespace"}[$__rate_interval]))
- title: Files out
  unit: cps
  queries:
    "{{kind}}/{{sink}}": sum by (kind, sink) (rate(deltagate_delivered_files_total{namespace="$namespace"}[$__rate_interval]))
- title: Bytes
  unit: binBps
  queries:
    in: sum(rate(deltagate_ingested_bytes_total{namespace="$namespace"}[$__rate_interval]))
    out: sum(rate(deltagate_delivered_bytes_total{namespace="$namespace"}[$__rate_interval]))
- title: Failed deliveries
  unit: cps
  queries:
    "retried at {{kind}}/{{sink}}": sum by (kind, sink) (rate(deltagate_delivery_retries_total{namespace="$namespace"}[$__rate_interval]))
    "given up at {{kind}}/{{sink}}": sum by (kind, sink) (rate(deltagate_delivery_errors_total{namespace="$namespace"}[$__rate_interval]))
- title: Replies to senders
  unit: reqps
  queries:
    "{{code}}": sum by (code) (rate(deltagate_requests_total{namespace="$namespace", action="ingress"}[$__rate_interval]))
- title: Time to take a request
  unit: s
  queries:
    median: histogram_quantile(0.5, sum by (le) (rate(deltagate_request_duration_seconds_bucket{namespace="$namespace", action="ingress"}[$__rate_interval])))
    99th percentile: histogram_quantile(0.99, sum by (le) (rate(deltagate_request_duration_seconds_bucket{namespace="$namespace", action="ingress"}[$__rate_interval])))
- title: Free for files
  unit: percentunit
  queries:
    store: max(deltagate_store_free_bytes{namespace="$namespace"}) / max(deltagate_store_total_bytes{namespace="$namespace"})
    "{{kind}}/{{sink}}": max by (kind, sink) (deltagate_sink_free_bytes{namespace="$namespace"}) / max by (kind, sink) (deltagate_sink_total_bytes{namespace="$namespace"})
- title: Deletion
  unit: cps
  queries:
    files deleted: sum(rate(deltagate_deleted_files_total{namespace="$namespace"}[$__rate_interval]))
    objects compacted: sum(rate(deltagate_compacted_objects_total{namespace="$namespace"}[$__rate_interval]))
