# want: "6M" must be forever
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  retention: {content: 6M}
