# want: metadata.name: must be a string
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: 123
