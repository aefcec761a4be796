# want: content or records has no value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  retention:
    records:
