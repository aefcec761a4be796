# want: spec.networks[0]: "example.com" must be a CIDR range
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  networks: [example.com]
