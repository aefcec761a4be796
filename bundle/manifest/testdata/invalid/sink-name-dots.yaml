# want: metadata.name: the name must be lower-case
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a.b
