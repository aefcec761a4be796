# want: spec: is required
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
