# want: give both or neither
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  objectStore: {url: "s3://files"}
