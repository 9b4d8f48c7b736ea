# The peer of `./run bench --device cuda`. It installs only where there is an NVIDIA driver.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-gpu
  - transformers>=5
  - peft
  - sentencepiece
  - protobuf
  - scikit-learn
