tightfit_layer(pjrt USES base LIBRARIES pjrt_c_api ${CMAKE_DL_LIBS})
