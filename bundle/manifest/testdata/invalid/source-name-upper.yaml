# want: metadata.name: the name must be at most 63
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: Orders
