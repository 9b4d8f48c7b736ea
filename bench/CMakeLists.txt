find_package(dnnl REQUIRED)
find_package(OpenMP REQUIRED)

add_executable(tightfit-gemm-ceiling gemm_ceiling.cpp)
target_link_libraries(tightfit-gemm-ceiling PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX fmt::fmt tightfit_warnings)
