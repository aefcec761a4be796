CONTROLLER_GEN_VERSION := v0.23.0
CONTROLLER_GEN := bin/controller-gen-$(CONTROLLER_GEN_VERSION)

$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/bin" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)
	mv bin/controller-gen $@

.PHONY: manifests
manifests: $(CONTROLLER_GEN) ## Generate the CRDs and the operator's roles, and copy them into the chart
	$(CONTROLLER_GEN) crd paths=./api/v1alpha1 output:crd:artifacts:config=config/crd/bases
	$(CONTROLLER_GEN) rbac:roleName=deltagate-operator paths=./controllers output:rbac:artifacts:config=config/rbac
	cp config/crd/bases/*.yaml charts/deltagate/crds/
	cp config/rbac/role.yaml charts/deltagate/files/

.PHONY: generate
generate: $(CONTROLLER_GEN) ## Generate the DeepCopy methods of api/v1alpha1
	$(CONTROLLER_GEN) object paths=./api/v1alpha1
