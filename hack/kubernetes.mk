IMG ?= deltagate:dev
NAMESPACE ?= deltagate
CONTAINER_TOOL ?= docker
KUBECTL ?= kubectl
# For example: make e2e E2EFLAGS='-run TestKustomize'
E2EFLAGS ?=

.PHONY: docker-build
docker-build: ## Build the image IMG
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) --tag $(IMG) .

.PHONY: docker-push
docker-push: ## Push the image IMG
	$(CONTAINER_TOOL) push $(IMG)

.PHONY: install
install: ## Install or upgrade the CRDs in the current cluster
	$(KUBECTL) apply --server-side --force-conflicts --kustomize config/crd
	$(KUBECTL) wait --for condition=Established --filename config/crd/bases

.PHONY: uninstall
uninstall: ## Delete the CRDs, and so every resource in every namespace; claims stay
	$(KUBECTL) delete --ignore-not-found --kustomize config/crd

# An overlay sets IMG and NAMESPACE, so that no tracked file changes.
.PHONY: overlay
overlay:
	mkdir -p bin/overlay
	img='$(IMG)'; case $${img##*/} in *:*) ;; *) img=$$img:latest ;; esac; \
	sed -e "s|REPOSITORY|$${img%:*}|" -e "s|TAG|$${img##*:}|" -e 's|NAMESPACE|$(NAMESPACE)|' hack/overlay.yaml >bin/overlay/kustomization.yaml

.PHONY: deploy
deploy: overlay ## Deploy config/default with IMG into NAMESPACE, after make install
	$(KUBECTL) get namespace $(NAMESPACE) >/dev/null 2>&1 || $(KUBECTL) create namespace $(NAMESPACE)
	$(KUBECTL) apply --server-side --kustomize bin/overlay

.PHONY: undeploy
undeploy: overlay ## Remove what make deploy applied; the namespace and its claims stay
	$(KUBECTL) delete --ignore-not-found --kustomize bin/overlay

.PHONY: e2e
e2e: ## Test IMG on the disposable one-node cluster that KUBECONFIG names
	E2E_IMAGE=$(IMG) go test -tags e2e -count 1 -timeout 9m -v $(E2EFLAGS) ./test/e2e
