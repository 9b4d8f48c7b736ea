# The layers are linked privately, so a front end sees the public headers and no others.
tightfit_layer(api LIBRARIES tightfit_train_loop tightfit_report tightfit_predict tightfit_blend)
target_include_directories(tightfit_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(tightfit_api PRIVATE TIGHTFIT_VERSION="${PROJECT_VERSION}")
