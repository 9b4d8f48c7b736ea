find_package(ZLIB REQUIRED)
# conda-forge leaves out a static library that uchardet's own CMake package insists on.
find_path(UCHARDET_INCLUDE_DIR uchardet/uchardet.h REQUIRED)
find_library(UCHARDET_LIBRARY uchardet REQUIRED)

tightfit_layer(data_files USES io data_cells LIBRARIES ZLIB::ZLIB ${UCHARDET_LIBRARY})
target_include_directories(tightfit_data_files SYSTEM PRIVATE ${UCHARDET_INCLUDE_DIR})
