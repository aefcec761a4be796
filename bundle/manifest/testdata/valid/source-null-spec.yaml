apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: source-null-spec
spec:
