# want: or control character
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes:
  - {name: r, to: {name: s}, flow: "a\nb"}
