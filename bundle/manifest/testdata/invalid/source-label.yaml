# want: metadata.labels: Invalid value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
  labels: {a: not a label}
