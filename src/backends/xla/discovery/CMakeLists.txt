tightfit_layer(discovery USES pjrt LIBRARIES ${CMAKE_DL_LIBS})
