apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/deltagate.io_accounts.yaml
- bases/deltagate.io_dataplanes.yaml
- bases/deltagate.io_datasinks.yaml
- bases/deltagate.io_datasources.yaml
- bases/deltagate.io_egresssinks.yaml
