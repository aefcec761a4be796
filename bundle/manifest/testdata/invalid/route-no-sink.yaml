# want: spec.routes[0].to: is required
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes: [{name: r}]
