# want: spec.routes[1]: Duplicate value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes:
  - {name: r, to: {name: s}}
  - {name: r, to: {name: t}}
