# want: go together
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  http: {url: "http://a", credentials: {user: me}}
