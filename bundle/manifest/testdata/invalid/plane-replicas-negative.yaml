# want: spec.replicas
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  replicas: -1
