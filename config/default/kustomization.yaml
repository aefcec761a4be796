# The CRDs (../crd) and the Namespace are not here: deleting either would take
# more with it than this deployment, and the Namespace would take the files.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: deltagate
resources:
- ../rbac
- ../manager
- resources.yaml
- networkpolicy.yaml
