# want: spec.routes[0].when: has no value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  routes:
  - name: r
    to: {name: s}
    when:
