# For example: make bench BENCHFLAGS='-only ingest -skip-baseline'
BENCHFLAGS ?=

.PHONY: bench
bench: ## Measure speed and memory against their targets (BENCHFLAGS=-h lists the options)
	go run ./test/bench $(BENCHFLAGS)
