apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  ingress: off
