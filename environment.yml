# The conda-forge route. pyproject.toml lists the same packages; tests/test_project.py keeps them in step.
# conda-forge picks the CUDA build of pytorch where it finds an NVIDIA driver, and the CPU build elsewhere.
name: vlmbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - hatchling
  - distributed
  - ipykernel
  - ipywidgets
  - ijson
  - inflect
  - jinja2
  - jupyterlab
  - matplotlib-base
  - nltk
  - numpy
  - open-clip-torch
  - openai
  - openpyxl
  - pandas
  - papermill
  - pillow
  - platformdirs
  - pooch
  - pyarrow
  - pytorch
  - pyyaml
  - safetensors
  - scipy
  - seaborn
  - statsmodels
  - timm
  - torchvision
  - tqdm
  - transformers
  - hypothesis
  - mypy
  - nbval
  - pytest
  - ruff
