# want: "0d" must be forever
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a
spec:
  retention: 0d
