# want: spec.aliases[0]: "b " must not be empty, start or end with a space
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  aliases: ["b "]
