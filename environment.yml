# Everything that building the engine needs. `./run` and `pip install` both install this list.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - ccache
  - onednn=3.*=omp*
  - libhwy>=1.4
  - libutf8proc
  - pcre2
  - simdjson
  - cli11
  - fmt
  - xxhash
  - zlib
  - uchardet
  - libsentencepiece
  - gtest
