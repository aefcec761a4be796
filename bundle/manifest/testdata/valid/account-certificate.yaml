apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: account-certificate
spec:
  permissions: [Admin]
  certificateSubject: CN=nifi,O=Example
