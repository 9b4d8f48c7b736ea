# Builds and checks the sdist and the wheel. The wheel's own build installs environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10  # the oldest that the wheel serves, so the tests install it there
  - pip
  - python-build
  - auditwheel
