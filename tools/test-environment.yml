# The linters, and the oracle that tests and benchmarks compare with. This list is installed apart from
# environment.yml because PyTorch replaces libgomp with LLVM's OpenMP, which the engine must not be linked to.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=*=cpu_mkl*
  - transformers>=5
  - peft
  - sentencepiece
  - protobuf
  - huggingface_hub
  - scikit-learn
  - seqeval
  - accelerate
  - matplotlib-base
  - pyarrow
  - openpyxl
  - pandas
  - polars
  - datasets
  - tqdm
  - nbclient
  - ipykernel
  - pytest
  - pytest-xdist
  - hypothesis
  - ruff
  - mypy
  - clang-format=22.1.*
  - clang-tools=22.1.*
  - clang-22  # the compiler's own headers, which clang-tidy needs
