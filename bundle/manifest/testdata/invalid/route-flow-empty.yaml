# want: must be a relative path
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes:
  - {name: r, to: {name: s}, flow: ""}
