apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: sink-no-spec
