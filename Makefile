# The end-to-end tests mostly wait, but they share API servers that need the processor.
THREADS ?= 4
SCENARIO ?= fleet
LINTERS = python3 tests/tools/install.py --pins .ci/linters.txt
TARGET = $(abspath $(or $(CARGO_TARGET_DIR),target))
SEED ?= 1
FAULTS ?= 30

.PHONY: help demo test chaos lint bench test-install

help:
	@echo 'make demo [ONCE=1]        Argosy on two local clusters; ONCE=1 exits after the story'
	@echo 'make test [FILTER=name]   All tests, or those whose names contain FILTER'
	@echo 'make chaos [SEED=] [FAULTS=]  Seeded faults against two replicas on two clusters'
	@echo 'make lint                 Formatting, lints and type checks, for every language'
	@echo 'make bench [SCENARIO=...] fleet, "fleet --argocd", workloads, scale, release, clusters, bystanders or plan'
	@echo 'make test-install         The main job, with binaries installed outside the checkout'

demo:
	cargo build --locked --bins
	@cargo run --locked --quiet --bin demo -- $(if $(filter-out 0,$(ONCE)),--once)

test:
	@$(if $(FILTER),:,python3 tests/tools/install.py >/dev/null)
	cargo build --locked --all-targets
	cargo test --locked --no-fail-fast -- --test-threads=$(THREADS) $(FILTER)

chaos:
	cargo build --locked --bins
	@cargo run --locked --quiet --bin chaos -- --seed=$(SEED) --faults=$(FAULTS)

lint:
	cargo fmt --all --check
	linters=$$($(LINTERS)) && PATH="$$linters:$$PATH" && .ci/lint-scripts && .ci/lint-packaging \
	  && cargo-machete && cargo-deny --locked check licenses bans
	cargo clippy --locked --all-targets -- --deny warnings

bench:
	cargo build --locked --release --package argosy
	ARGOSY=$(TARGET)/release/argosy cargo run --locked --bin bench -- $(SCENARIO)

test-install:
	tests/tools/installed.sh cargo test --locked --test e2e -- main_job::story
