# want: must be at most 255 bytes
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes:
  - {name: r, to: {name: s}, flow: éééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé}
