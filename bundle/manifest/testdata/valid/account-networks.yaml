apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: account-networks
spec:
  permissions: [Admin]
  networks: [0.0.0.0/0, 192.0.2.255, "::1", "2001:DB8::/32", "::ffff:192.0.2.7"]
