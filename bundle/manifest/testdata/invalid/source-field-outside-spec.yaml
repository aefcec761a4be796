# want: paused: unknown field; indent it under spec
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
paused: true
