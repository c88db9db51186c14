# Any Python 3 with venv. It only installs uv, which finds or downloads PYTHON_VERSION.
PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
# Empty for the default build of torch, or `cpu`. Defaults to the value of the last installation.
TORCH_BACKEND := $(shell cat .venv/app 2>/dev/null)

BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --python .venv -c constraints.txt $(TORCH_BACKEND:%=--torch-backend %)
VENV_KEY := $(PYTHON_VERSION):$(TORCH_BACKEND):$(CURDIR)
# One single-threaded worker per core. Each needs its own app server and browser, hence the cap.
# A test file runs in one worker, so that its module fixtures are created once.
PYTEST_OPTIONS := --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: app test install install-hub install-train constraints FORCE

app: install
	$(BIN)/ssm app

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest $(PYTEST_OPTIONS)

install: .venv/app

install-hub: install
	$(INSTALL) -r requirements/hub.txt

install-train: .venv/train

constraints: | $(UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) \
		--no-annotate --custom-compile-command "make constraints" \
		requirements.txt requirements/*.txt --output-file constraints.txt

# PYTHON runs outside the checkout: pyenv shims read .python-version, which pyenv may not have.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet "uv>=0.14"

# Recreate .venv if its interpreter is missing or it was created with another VENV_KEY.
.venv/key: FORCE | $(UV)
	@test -x $(BIN)/python && grep -qsxF "$(VENV_KEY)" $@ || { \
		$(UV) venv --clear --force --seed --python $(PYTHON_VERSION) .venv && \
		echo "$(VENV_KEY)" > $@; }

.venv/app: .venv/key requirements.txt constraints.txt pyproject.toml
	$(INSTALL) -e .
	echo "$(TORCH_BACKEND)" > $@

.venv/gensim: .venv/key tools/install_gensim.py | .venv/app
	$(BIN)/python -m tools.install_gensim
	touch $@

.venv/train: .venv/app .venv/gensim requirements/train.txt
	$(INSTALL) -r requirements/train.txt
	touch $@

.venv/test: .venv/train requirements/dev.txt
	$(INSTALL) -r requirements/dev.txt
	command -v chromium || $(BIN)/playwright install chromium
	touch $@
