apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  replicas: 3
  database: {secretName: db-app}
  objectStore: {url: "s3://files/a/b/", endpoint: "https://[fd00::1]:9000/", region: us-east-1, secretName: s3-keys}
