find_package(dnnl REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED)

tightfit_layer(cpu USES graph ranks runtime LIBRARIES DNNL::dnnl hwy::hwy OpenMP::OpenMP_CXX)
# On x86 this leaves the baseline, AVX2, AVX-512, and AVX-512 with bf16 conversions. Each further one costs a compile
# of every kernel. The kernels keep vectors in arrays, which SVE's sizeless types do not allow.
target_compile_definitions(tightfit_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE)")
# Highway compiles a kernel's file by including it again for each instruction set.
file(GLOB kernels kernels/*.cpp bf16/strips.cpp integers/quantise.cpp integers/tiles.cpp)
set_source_files_properties(${kernels} bf16/packed_gemm.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
