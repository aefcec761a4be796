# want: spec.aliases[1]: Duplicate value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  aliases: [b, b]
