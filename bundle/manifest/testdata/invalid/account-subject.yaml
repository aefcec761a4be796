# want: must be a distinguished name
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [Admin]
  certificateSubject: nifi
