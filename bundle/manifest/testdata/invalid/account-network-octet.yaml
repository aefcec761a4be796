# want: spec.networks[0]: "10.0.0.256" must be a CIDR range
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  networks: [10.0.0.256]
