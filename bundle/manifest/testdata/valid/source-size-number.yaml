apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: source-size-number
spec:
  maxFileSize: 10737418240
