# want: spec.paused: must be true or false
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  paused: "true"
