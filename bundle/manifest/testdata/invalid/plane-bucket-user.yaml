# want: spec.objectStore.url
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  database: {secretName: db-app}
  objectStore: {url: "s3://key:secret@files/a"}
