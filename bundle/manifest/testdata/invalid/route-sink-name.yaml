# want: spec.routes[0].to.name: "../s" must be lower-case
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes: [{name: r, to: {name: ../s}}]
