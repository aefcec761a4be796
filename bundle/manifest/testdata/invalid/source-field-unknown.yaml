# want: spec.colour: unknown field; expected one of aliases, maxErrors
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  colour: red
