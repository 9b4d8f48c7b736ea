tightfit_layer(ranks USES base LIBRARIES ${CMAKE_DL_LIBS})
