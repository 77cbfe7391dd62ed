PYTHON ?= python3
LINT_DIR ?= build/lint
BIN := .venv/bin

.PHONY: demo test quick-test lint types docs clean

demo: .venv/installed
	$(BIN)/classificoogle demo $(if $(PORT),--port $(PORT))

test: .venv/installed-for-tests
	$(BIN)/pytest

quick-test: .venv/installed-for-tests
	$(BIN)/pytest -m "not slow"

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) types

# mypy and import-linter cannot follow setuptools' package_dir, so they get a copy in the wheel's
# layout. sed turns the paths in mypy's report back into those of the real files.
types: .venv/installed-for-tests
	rm -rf $(LINT_DIR)/classificoogle && mkdir -p $(LINT_DIR)
	cp -Rp classificoogle pyproject.toml $(LINT_DIR)
	cp -Rp indexer mappings service $(LINT_DIR)/classificoogle
	cd $(LINT_DIR) && "$(CURDIR)/$(BIN)/mypy" -p classificoogle > mypy.txt; status=$$?; \
		sed -E 's#^classificoogle/(indexer|mappings|service)/#\1/#' mypy.txt; exit $$status
	cd $(LINT_DIR) && "$(CURDIR)/$(BIN)/lint-imports"

docs: .venv/installed
	$(BIN)/python -m tests.support.cli_reference > docs/cli.md

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[pdf,semantic,test]"
	touch $@ .venv/installed
