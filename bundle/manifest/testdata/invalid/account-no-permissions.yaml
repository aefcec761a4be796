# want: spec.permissions: should have at least 1
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: []
  networks: [10.0.0.0/8]
