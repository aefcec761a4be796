# One image runs the operator, the data plane and the sinks. None is published: build it with "make docker-build".
image:
  repository: deltagate
  # Default: the chart's appVersion.
  tag: ""
  # Such as sha256:…. It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

deltafi:
  egress_sink:
    # Make an EgressSink, and route the DataSource "default" to it.
    enabled: true
    # Write no metadata file beside each file.
    drop_metadata: false
    # The age at which the sink removes a file, such as 7d. Default: forever.
    retention: ""
    # Gives the Deployment and claim deltafi-NAME, and the Service deltafi-NAME-service.
    name: egress-sink
    storage:
      size: 10Gi
      # Default: the cluster's default class.
      storageClassName: ""
      # A claim of your own, labelled deltagate.io/use: "true".
      existingClaim: ""
    # resources, nodeSelector, tolerations, priorityClassName, labels and annotations.
    pod: {}
    # Writing to a sink needs no credentials. This policy covers every EgressSink in the namespace.
    networkPolicy:
      enabled: true
      # NetworkPolicy peers that may write, besides the pods of this namespace.
      allowFrom: []

# But for "enabled", this is the spec of the DataPlane: see "kubectl explain dataplane.spec".
dataPlane:
  # False leaves only the operator and the sink.
  enabled: true
  # 0 stops the server. More than 1 needs database and objectStore.
  replicas: 1
  # PostgreSQL and S3 in place of the volume: give both or neither. Secrets need the label deltagate.io/use: "true".
  # secretName, key (default: uri) and caSecretRef.
  database: {}
  # url (s3://BUCKET/PREFIX), endpoint, region, secretName or serviceAccountName, and caSecretRef.
  objectStore: {}
  # Allows a change to the store that it names. The DataPlane's condition gives the value.
  acknowledgeStore: ""
  # The volume of the embedded store.
  storage:
    size: 10Gi
    storageClassName: ""
    existingClaim: ""
  # False refuses all senders and stops all pulls. The Ingress object is under the top-level key "ingress".
  ingress: true
  # content and records, such as 72h and 30d, for DataSources that set none. Default: forever.
  retention: {}
  # name, claimName and readOnly (default: true) of each claim that DataSources may pull from.
  volumes: []
  # "none" admits everyone as an administrator, for use behind a proxy of your own.
  auth: required
  # The addresses of the ingress controller. Accounts with "networks" need them.
  trustedProxies: []
  # secretName and clientCASecretRef, for HTTPS on the pod itself.
  tls: {}
  # Default: made from ingress.host.
  externalURL: ""
  # resources, nodeSelector, tolerations, priorityClassName, labels and annotations.
  pod: {}

ingress:
  # Without a host there is no Ingress and no HTTPRoute.
  host: ""
  # Default: the cluster's default class.
  className: ""
  tls:
    enabled: false
    # Implies enabled. Default: the controller's own certificate.
    secretName: ""
  # Added to those that lift the limits of NGINX controllers on size and time.
  annotations: {}
  # An HTTPRoute in place of the Ingress. TLS is then the Gateway's.
  httpRoute:
    enabled: false
    parentRefs: []

operator:
  replicas: 1
  logLevel: info
  # The group that owns the volumes, or -1 to leave that to the platform. On OpenShift it is always -1.
  fsGroup: 65532
  # These also apply to the job that upgrades the CRDs.
  pod:
    resources:
      requests:
        cpu: 20m
        memory: 64Mi

crds:
  # Apply this release's CRDs before each install and upgrade, which Helm itself does only once.
  upgrade: true

serviceMonitor:
  enabled: false
  interval: 30s
  # Such as the label by which your Prometheus selects ServiceMonitors.
  labels: {}

# Alerts, for the Prometheus Operator. They need the label "namespace" on each series, as the ServiceMonitor gives it.
prometheusRule:
  enabled: false
  # Such as the label by which your Prometheus selects PrometheusRules.
  labels: {}
  # Where docs/runbook.md can be read.
  runbookURL: https://github.com/deltagate/deltagate/blob/main/docs/runbook.md

# A ConfigMap that Grafana's sidecar loads.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
  # Such as grafana_folder.
  annotations: {}
