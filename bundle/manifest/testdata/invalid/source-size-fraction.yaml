# want: spec.maxFileSize: must be a whole number
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  maxFileSize: 1.5
