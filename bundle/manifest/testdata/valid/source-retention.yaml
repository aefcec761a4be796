apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  retention: {content: 1D12h, records: Forever}
