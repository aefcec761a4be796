apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: egress-sink
spec:
  dropMetadata: false
