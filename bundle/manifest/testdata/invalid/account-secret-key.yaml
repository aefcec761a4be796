# want: spec.tokenSecretRef.key: is required
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  tokenSecretRef: {name: s}
