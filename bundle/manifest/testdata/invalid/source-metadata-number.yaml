# want: spec.metadata.a.b: must be a string
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  metadata: {a.b: 1}
