# An MPI with MPICH's ABI, for the tests and the benchmark of several ranks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mpich
