# want: spec.storage.size
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a
spec:
  storage: {size: 10GB}
