# make figures   run the notebooks and write figures/index.html
#                ONLY=21  MODELS=a,b  PROFILE=full  SET='name=value ...'  STRICT=1  SCHEDULER=local  FORCE=1  OUTPUT=dir
# make report    MODELS=a,b: which is better and where, as one page for a colleague
# make lab       open the notebooks in JupyterLab
# make test      ruff, mypy, deptry, the quick tests, and nbval on every notebook
# make test-all  those, and the slow tests: simulations, real weights, whole runs and the browser
# make test-newest  install the wheel with the newest releases of everything, run it, and test it
# make test-tex  compile the LaTeX tables, with pdflatex or tectonic
# make lint      ruff, mypy and deptry alone
# make bench     time vlmbook beside its peers (ONLY=text picks a group)
# make record    measure the recorded tables again (ONLY=arena picks a study)
# make docs      write the API reference
# make env       build .venv/ with a conda-family tool, or with PYTHON and pip if there is none or CONDA= is empty
#                CUDA=12.9 takes the GPU build of torch for that driver, on a login node that has no GPU

SETTINGS := ONLY MODELS PROFILE SET STRICT SCHEDULER FORCE OUTPUT
KNOWN := $(SETTINGS) CONDA PYTHON CUDA
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
MISSPELT := $(filter-out $(KNOWN) VLMBOOK_% HF_% CUDA_% OMP_% OPENAI_% -% .% MAKE%,$(GIVEN))
$(if $(MISSPELT),$(error Unknown variable $(MISSPELT). Choose from: $(KNOWN)))

GOALS := $(or $(MAKECMDGOALS),figures)
TAKEN := $(if $(filter figures report,$(GOALS)),$(SETTINGS),$(if $(filter bench record,$(GOALS)),ONLY))
UNUSED := $(filter-out $(TAKEN),$(filter $(SETTINGS),$(GIVEN)))
$(if $(UNUSED),$(error make $(GOALS) does not use $(UNUSED). Leave it out, or run make figures))

# Other programs set these names in the environment, so they count only on the command line.
$(foreach name,$(filter-out $(GIVEN),FORCE OUTPUT CUDA),$(eval unexport $(name))$(eval $(name) :=))

# Settings reach the commands through the environment, unexpanded, so that neither make nor the shell runs them.
unexport $(SETTINGS)
$(foreach name,$(SETTINGS),$(eval export ARG_$(name) := $$(value $(name))))
export ARG_NAMES := $(SETTINGS)

PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) >/dev/null && echo $(tool))))
BIN := .venv/bin
READY := .venv/.ready
SHARED := $(if $(wildcard ../shared/data),$(CURDIR)/../shared/data)
export VLMBOOK_MIRROR ?= $(SHARED)
export PATH := $(CURDIR)/$(BIN):$(PATH)

FIGURES = VLMBOOK_STRICT="$${ARG_STRICT:-$$VLMBOOK_STRICT}" $(BIN)/vlmbook $@ --make=$@ --output="$${ARG_OUTPUT:-figures}" \
	--only="$$ARG_ONLY" --models="$$ARG_MODELS" --scheduler="$$ARG_SCHEDULER" --set-line="$$ARG_SET" $${ARG_FORCE:+--force}

.PHONY: figures report lab test test-all test-newest test-tex lint bench record docs env another-driver

figures report: $(READY)
	@$(FIGURES) --profile="$$ARG_PROFILE"

lab: $(READY)
	$(BIN)/jupyter lab notebooks/00_start_here.ipynb --ServerApp.root_dir=.

# A notebook's cells, like a file's tests, stay on one worker.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup \
	--nbval --nbval-current-env tests notebooks

test: lint
	$(PYTEST) -m "not slow"

test-all: lint
	$(PYTEST)

test-newest:
	PYTHON=$(PYTHON) .ci/newest

test-tex: $(READY)
	$(BIN)/pytest tests/workbook/tex_tables.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/deptry lib

bench: $(READY)
	$(BIN)/python -m pip install --quiet --no-deps --requirement benchmarks/peers.txt
	@$(BIN)/python -m benchmarks --only="$$ARG_ONLY"

record: $(READY)
	@for recipe in data_manifests/recipes/"$$ARG_ONLY"*.py; do echo "$$recipe"; $(BIN)/python "$$recipe" || exit; done

docs: $(READY)
	$(BIN)/python docs/generate.py

env: $(READY)

# `env create` would add the user's own channels, and takes no flag against that, so the packages are listed instead.
PACKAGES = $(shell sed -n "/^dependencies:/,\$$s/^ *- *\([^ ]*\).*/'\1'/p" environment.yml)
# A login node has no driver, so the solver is told of the one that CUDA= named, now or for an earlier build.
BUILT_FOR := $(shell cat .venv/.cuda 2>/dev/null)
DRIVER := $(or $(CUDA),$(BUILT_FOR))
# The solver prefers a CUDA build where it finds a driver, but may settle for the CPU's without a word.
GPU_BUILD = $(if $(or $(DRIVER),$(shell nvidia-smi -L 2>/dev/null | grep '^GPU')),'pytorch=*=cuda*')

# An environment is brought up to date by the kind of tool that built it. conda-forge's ijson lacks the C parser that its
# own wheel has, without which Visual Genome takes three times as long to read.
$(READY): pyproject.toml environment.yml constraints.txt $(if $(filter-out $(BUILT_FOR),$(CUDA)),another-driver)
ifneq ($(and $(CONDA),$(if $(wildcard .venv/pyvenv.cfg),,yes)),)
	$(addprefix CONDA_OVERRIDE_CUDA=,$(DRIVER)) $(CONDA) $(if $(wildcard .venv/conda-meta),install,create) --yes --quiet \
		--prefix ./.venv --override-channels --channel conda-forge $(PACKAGES) $(GPU_BUILD)
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m pip install --quiet --no-deps --force-reinstall --constraint constraints.txt ijson
else
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vlmbook needs Python 3.11 or later: set PYTHON=.")'
	$(if $(CUDA),@echo "pip cannot choose a CUDA version. On Linux it installs torch's own GPU build.")
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[test]'
endif
	echo $(DRIVER) >.venv/.cuda
	touch $@
