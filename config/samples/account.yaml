# Lets programs on the same host send to "orders" and read its files, without credentials.
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: local-sender
spec:
  permissions: [DeltaFileIngress, DeltaFileMetadataView, DeltaFileContentView]
  dataSources: [orders]
  networks: [127.0.0.1, "::1"]
