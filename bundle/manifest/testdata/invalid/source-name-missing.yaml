# want: metadata.name: is required
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: ""
