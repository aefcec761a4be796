# want: the name must be default
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: second
