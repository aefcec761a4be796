# want: spec.routes[0].to.kind: unknown value "egresssink"; did you mean "EgressSink"?
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes: [{name: r, to: {kind: egresssink, name: s}}]
