# want: spec.permissions[0]: unknown value "admin"; did you mean "Admin"?
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: a
spec:
  permissions: [admin]
  networks: [10.0.0.0/8]
