# want: spec.aliases: must be a list
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  aliases: b
