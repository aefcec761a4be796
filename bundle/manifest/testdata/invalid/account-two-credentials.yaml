# want: spec: must have exactly one of
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  networks: [10.0.0.0/8]
  certificateSubject: CN=a
