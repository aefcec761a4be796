# want: spec.routes[0].flwo: unknown field; did you mean "flow"?
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes: [{name: r, to: {name: s}, flwo: x}]
