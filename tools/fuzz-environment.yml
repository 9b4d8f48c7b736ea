# libFuzzer needs Clang. The libraries, and the standard one, are those of environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.*
  - compiler-rt=22.1.*
  - llvm-tools=22.1.*  # gives the sanitizers' reports their names
