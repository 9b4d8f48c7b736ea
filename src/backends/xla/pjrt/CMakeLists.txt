
tightfit_layer(pjrt USES base ranks LIBRARIES $<BUILD_INTERFACE:pjrt_c_api> ${CMAKE_DL_LIBS})
target_include_directories(tightfit_pjrt SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
