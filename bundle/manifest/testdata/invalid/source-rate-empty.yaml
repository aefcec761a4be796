# want: must have files or bytes
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  rateLimit: {per: 1m}
