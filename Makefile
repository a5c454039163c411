# The end-to-end tests mostly wait, but they share API servers that need the processor.
THREADS ?= 4
LINTERS = python3 tests/tools/install.py --pins .ci/linters.txt

.PHONY: help demo test lint

help:
	@echo 'make demo [ONCE=1]        Argosy on two local clusters; ONCE=1 exits after the story'
	@echo 'make test [FILTER=name]   All tests, or those whose names contain FILTER'
	@echo 'make lint                 Formatting and lints for Rust, shell and Python'

demo:
	cargo build --locked --bins
	@cargo run --locked --quiet --bin demo -- $(if $(filter-out 0,$(ONCE)),--once)

test:
	@$(if $(FILTER),:,python3 tests/tools/install.py >/dev/null)
	cargo build --locked --all-targets
	cargo test --locked --no-fail-fast -- --test-threads=$(THREADS) $(FILTER)

lint:
	cargo fmt --all --check
	linters=$$($(LINTERS)) && PATH="$$linters:$$PATH" .ci/lint-scripts
	cargo clippy --locked --all-targets -- --deny warnings
