# Builds the manual's site, for `./run docs`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mkdocs>=1.6,<2  # 1.6 checks anchors
  - mkdocs-material>=9.5
