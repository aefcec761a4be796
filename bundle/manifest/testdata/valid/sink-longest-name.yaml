apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
spec:
  dropMetadata: true
