# want: spec.networks: should have at least 1
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  networks: []
