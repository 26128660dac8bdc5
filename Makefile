PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test test-slow lint docs benchmark
run: .venv/has-runner
	$(BIN)/python -m runner model=logreg C=0.1,1,10 -m

test: .venv/has-test
	$(BIN)/python -m pytest -q -n 3 --dist loadgroup

test-slow: .venv/has-test
	$(BIN)/python -m pytest -q -n 2 --dist loadgroup -m slow

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict --quiet

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-runner: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a minute or two."
	$(INSTALL) -e .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile -e ".[$*]"
	@touch $@ .venv/has-runner
