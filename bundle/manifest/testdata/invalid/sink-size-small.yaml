# want: at least 128Mi
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a
spec:
  storage: {size: 10Mi}
