# For example: make release VERSION=1.2.0
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
HELM ?= helm
RELEASEFLAGS ?= -trimpath

.PHONY: release
release: ## Write an archive for each of PLATFORMS, the chart and their checksums to DIST; needs VERSION
	@echo '$(VERSION)' | grep -Eq '^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$$' || { echo 'set VERSION, such as VERSION=1.2.0' >&2; exit 2; }
	mkdir -p '$(DIST)'
	set -e; for platform in $(PLATFORMS); do \
		name=deltagate_$(VERSION)_$${platform%/*}_$${platform#*/}; dir='$(DIST)'/$$name; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build $(RELEASEFLAGS) \
			-ldflags '-s -w -X github.com/deltagate/deltagate/cmd.release=$(VERSION)' -o "$$dir/deltagate" .; \
		cp -R LICENSE README.md CHANGELOG.md docs "$$dir"; \
		tar -C '$(DIST)' -czf "$$dir.tar.gz" $$name; \
		rm -r "$$dir"; \
	done
	$(HELM) package charts/deltagate --version $(VERSION) --app-version $(VERSION) --destination '$(DIST)'
	cd '$(DIST)' && openssl dgst -sha256 -r deltagate_$(VERSION)_*.tar.gz deltagate-$(VERSION).tgz >SHA256SUMS
