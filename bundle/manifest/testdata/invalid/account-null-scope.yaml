# want: spec.dataSources: must name at least one
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  networks: [10.0.0.0/8]
  dataSources:
  # - orders
