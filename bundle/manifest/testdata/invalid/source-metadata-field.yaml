# want: metadata.label: unknown field; did you mean "labels"?
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
  label: {a: b}
