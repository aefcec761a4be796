# For example: make faults FAULTS=200 SEED=7
FAULTS ?= 1000
SEED ?= $(shell date +%s)

.PHONY: faults
faults: ## Break a loaded data plane FAULTS times, at random from SEED, and check every acknowledged file
	go test ./test/faults -v -count 1 -timeout $$(($(FAULTS) * 3 + 300))s -run '^TestRandomFaults$$' -faults $(FAULTS) -seed $(SEED)
