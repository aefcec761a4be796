# want: must be a size from 1 byte
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  maxFileSize: 10GB
