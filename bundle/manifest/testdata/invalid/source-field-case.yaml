# want: spec.maxfilesize: unknown field; did you mean "maxFileSize"?
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  maxfilesize: 1
