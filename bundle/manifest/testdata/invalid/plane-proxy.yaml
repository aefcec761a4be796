# want: spec.trustedProxies[0]
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  trustedProxies: [traefik]
