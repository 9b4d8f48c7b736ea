# Runs the `tightfit` command from a checkout: a Python with the dependencies of pyproject.toml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - huggingface_hub
  - pyarrow
  - openpyxl
  - jinja2>=3.1.6
  - tqdm
