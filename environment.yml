# The conda-forge route. pyproject.toml lists the same packages; tests/test_project.py keeps them in step.
# On a machine with an NVIDIA GPU, the Makefile adds pytorch-gpu.
name: vlmbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - hatchling
  - editables
  - distributed
  - ipykernel
  - ipywidgets
  - inflect
  - jinja2
  - jupyterlab
  - matplotlib-base
  - nltk
  - numpy
  - open-clip-torch>=3.3
  - openai
  - openpyxl
  - pandas>=2.2
  - papermill
  - pillow
  - platformdirs
  - pooch
  - pyarrow
  - pytorch>=2.6
  - pyyaml
  - safetensors
  - scipy
  - seaborn
  - sentencepiece
  - statsmodels
  - timm
  - torchvision
  - tqdm
  - transformers>=5.9
  - hypothesis
  - mypy
  - nbval
  - pytest
  - ruff>=0.16,<0.17
  - selenium
