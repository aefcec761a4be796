apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: source-size-exponent
spec:
  maxFileSize: "1e9"
