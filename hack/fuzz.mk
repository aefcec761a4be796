FUZZTIME ?= 10m

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME
	set -e; grep -rHo --include '*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do \
		go test "$${file%/*}" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); \
	done
