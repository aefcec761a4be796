# want: spec.objectStore.endpoint
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  database: {secretName: db-app}
  objectStore: {url: "s3://files", endpoint: "https://key:secret@s3.example.com"}
