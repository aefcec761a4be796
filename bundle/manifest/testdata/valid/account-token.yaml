apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: account-token
spec:
  permissions: [Admin]
  tokenSecretRef: {name: s, key: token}
  dataSources: [orders]
