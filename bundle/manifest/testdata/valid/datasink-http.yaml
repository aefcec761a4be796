apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  http: {url: "HTTPS://a.example:8443/in?x=1", format: deltafi, method: PUT, dataSource: Orders, timeout: 1m30s, headers: {X-Team: a}}
