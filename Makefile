# One build of the libraries serves the binary, the tests and the image.
export CGO_ENABLED ?= 0

.PHONY: build
build: ## Build bin/deltagate
	go build -o bin/deltagate .

# -count 1, because the test cache cannot see into the binary that some suites build.
.PHONY: test
test: ## Run the tests; the summary lists any suite that had to be skipped
	go tool gotestsum --format-hide-empty-pkg -- -count 1 -timeout 15m ./...

.PHONY: race
race: ## Run the data plane's tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 go tool gotestsum --format-hide-empty-pkg -- -race -timeout 15m ./dataplane/...

.PHONY: lint
lint: ## Run go vet and golangci-lint
	go vet -tags e2e,fixtures ./...
	golangci-lint run

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

include hack/*.mk
