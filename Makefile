PYTHON ?= python3
LINT_DIR ?= build/lint
BIN := .venv/bin
# The environment that pip builds in takes the first of these in older pips, and the second in newer.
INSTALL := PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt \
	$(BIN)/python -m pip install --quiet
# ONNX Runtime comes late to a new Python, and has no source package.
NO_SEMANTIC = echo "Installed without the extra semantic, so category names and the general" \
	"topics will not work. To try again, delete $@." >&2
# Compiles the modules whose source has changed, since a stale one would hide the change.
COMPILE := $(BIN)/python setup.py --quiet build_ext --inplace
# A file's tests stay in one process, as they share its fixtures. WORKERS=0 starts no others.
WORKERS ?= 2
PYTEST = $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

.PHONY: demo test long-test quick-test try-benchmarks spark s3 lint types docs compile clean

demo: .venv/installed
	$(COMPILE)
	$(BIN)/classificoogle demo $(if $(PORT),--port $(PORT))

# One more than two cores hold, since these tests often wait for a poll or a deadline.
test: WORKERS = 3
test: .venv/installed-for-tests
	$(COMPILE)
	$(PYTEST) -m "not long"

long-test: .venv/installed-for-tests
	$(COMPILE)
	$(PYTEST) -m long

quick-test: .venv/installed-for-tests
	$(COMPILE)
	$(PYTEST) -m "not slow and not long"

# Each on a tiny input, to show that it still runs.
try-benchmarks: .venv/installed-for-benchmarks s3 spark
	$(COMPILE)
	$(BIN)/python -m benchmarks

# For the Spark tests, which skip without it. Its Java is the local engine's, from conda-forge.
spark: .venv/installed-for-tests
	$(INSTALL) "pyspark[connect]"
	$(BIN)/python -m classificoogle.engine.local.installation .venv/java "openjdk 21.*"

# The S3 server for the tests of object storage, which skip without it.
s3: .venv/seaweedfs/bin/weed

.venv/seaweedfs/bin/weed: | .venv/installed-for-tests
	$(BIN)/python -m classificoogle.engine.local.installation .venv/seaweedfs "seaweedfs 4.18.*"

lint: .venv/installed-for-tests
	$(COMPILE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) types

# mypy and import-linter cannot follow setuptools' package_dir, so they get a copy in the wheel's
# layout. sed turns the paths in mypy's report back into those of the real files.
types: .venv/installed-for-tests
	rm -rf $(LINT_DIR)/classificoogle && mkdir -p $(LINT_DIR)
	cp -Rp classificoogle pyproject.toml $(LINT_DIR)
	cp -Rp indexer mappings service $(LINT_DIR)/classificoogle
	find $(LINT_DIR)/classificoogle -name '*.so' -delete
	cd $(LINT_DIR) && "$(CURDIR)/$(BIN)/mypy" -p classificoogle > mypy.txt; status=$$?; \
		sed -E 's#^classificoogle/(indexer|mappings|service)/#\1/#' mypy.txt; exit $$status
	cd $(LINT_DIR) && "$(CURDIR)/$(BIN)/lint-imports"

docs: .venv/installed
	$(BIN)/python -m tests.support.cli_reference > docs/cli.md

compile: .venv/installed
	$(COMPILE)

clean:
	rm -rf .venv build dist *.egg-info
	find classificoogle -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(INSTALL) cython setuptools
	$(INSTALL) --editable ".[parquet,pdf,render,s3,semantic,teacher]" \
		|| { $(INSTALL) --editable ".[parquet,pdf,teacher]" && $(NO_SEMANTIC); } \
		|| { $(INSTALL) --editable . && echo \
		"Installed without the extras, so Parquet and PDF files, category names and the" \
		"general topics will not work. To try again, delete $@." >&2; }
	touch $@

.venv/installed-for-tests: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(INSTALL) cython setuptools
	$(INSTALL) --editable ".[datatrove,parquet,pdf,render,s3,semantic,teacher,test]" || { [ -z "$$CI" ] \
		&& $(INSTALL) --editable ".[datatrove,parquet,pdf,s3,teacher,test]" && $(NO_SEMANTIC); }
	touch $@ .venv/installed

.venv/installed-for-benchmarks: .venv/installed-for-tests
	$(INSTALL) --editable ".[benchmarks]"
	touch $@
