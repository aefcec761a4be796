# want: must not name a claim twice
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  volumes: [{name: a, claimName: c}, {name: b, claimName: c}]
