PYTHON ?= python3
FIREFOX ?= firefox
BIN := .venv/bin
RELEASED := .venv/release-0.1.0
OLD_PLAYWRIGHT := .venv/playwright-1.60
GENERATED ?= clients/python
# Every bot is a new process, which would otherwise compile the kit again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-firefox test-windows lint bench docs vectors proto proto-go

demo: .venv/installed
	$(BIN)/sedma demo

test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist loadgroup --durations 10

# Playwright 1.66 sends a command that Firefox 157 does not know, so this uses an earlier one.
test-firefox: .venv/installed-dev
	[ -d $(OLD_PLAYWRIGHT) ] || $(BIN)/python -m pip install --quiet --target $(OLD_PLAYWRIGHT) 'playwright==1.60.*'
	CI=true PYTHONPATH="$(abspath $(OLD_PLAYWRIGHT))" TEST_BROWSER="$(FIREFOX)" $(BIN)/pytest -m browser tests/web

test-windows: .venv/installed-dev
	tests/windows/wine
	$(BIN)/pytest tests/windows/$(ONLY)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against tests/compatibility/released/protos.binpb

bench: .venv/installed-dev $(RELEASED)/installed
	$(BIN)/python -m tests.benchmarks --released $(abspath $(RELEASED))/bin/python \
		$(if $(ACPC),--acpc $(ACPC)) $(ONLY)

docs: .venv/installed-dev
	$(BIN)/python -m tools.command_reference

vectors: .venv/installed-dev
	$(BIN)/python -m tools.rule_vectors

proto: .venv/installed-dev
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto \
		--python_out=$(GENERATED) --grpc_python_out=$(GENERATED) \
		--mypy_out=quiet:$(GENERATED) --mypy_grpc_out=quiet:$(GENERATED) proto/sedma/v1/*.proto

proto-go: .venv/installed-dev
	cd clients/go && ../../$(BIN)/buf generate ../../proto --path ../../proto/sedma/v1/play.proto

# A virtual environment works only where it was made, and with the Python that made it.
# An environment of another kind, such as conda's, is never cleared.
ifneq ($(shell [ -x $(BIN)/python -a ! -f .venv/pyvenv.cfg ] || (. $(BIN)/activate && [ "$$VIRTUAL_ENV" -ef .venv ] && \
	$(BIN)/python -Ic "import os, sysconfig; os.listdir(sysconfig.get_path('purelib'))") \
	2>/dev/null && echo works),works)
.PHONY: $(BIN)/python .venv/installed .venv/installed-dev $(RELEASED)/installed
endif

$(BIN)/python:
	@[ ! -d .venv ] || echo ".venv has been moved, or has lost its Python. Making it anew."
	$(PYTHON) -m venv --clear .venv

# The first release, which the benchmarks run beside this one.
$(RELEASED)/installed: | $(BIN)/python
	$(PYTHON) -m venv $(RELEASED)
	git archive --prefix=sedma/ --output $(RELEASED)/source.tar.gz 05e142a
	$(RELEASED)/bin/python -m pip install --quiet $(RELEASED)/source.tar.gz
	touch $@

# One that uv made has no pip, and may hold packages that its owner wants to keep.
ENSURE_PIP = $(BIN)/python -Ic "import pip" 2>/dev/null || $(BIN)/python -m ensurepip

.venv/installed: pyproject.toml | $(BIN)/python
	@$(ENSURE_PIP)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	@$(ENSURE_PIP)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
