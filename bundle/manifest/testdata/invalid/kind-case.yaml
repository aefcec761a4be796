# want: kind: unknown kind "Datasource"; did you mean "DataSource"?
apiVersion: deltagate.io/v1alpha1
kind: Datasource
metadata:
  name: a
