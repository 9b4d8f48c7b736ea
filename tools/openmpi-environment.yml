# The other MPI of the tests of several ranks. One environment cannot hold both.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openmpi
