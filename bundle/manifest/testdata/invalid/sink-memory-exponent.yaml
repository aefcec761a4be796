# want: spec.pod.resources.limits.memory
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a
spec:
  pod:
    resources:
      limits: {memory: "1e1.5"}
