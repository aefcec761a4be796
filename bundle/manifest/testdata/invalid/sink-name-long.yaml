# want: metadata.name: the name must be at most 47
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
