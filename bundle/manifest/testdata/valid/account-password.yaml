apiVersion: deltagate.io/v1alpha1
kind: Account
metadata:
  name: account-password
spec:
  permissions: [DeltaFileIngress, DeltaFileExport, DeltaFileImport, DeltaFileMetadataWrite, DeltaFileContentView, DeltaFileMetadataView]
  passwordSecretRef: {name: s, key: password}
