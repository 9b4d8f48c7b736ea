# The layers are linked privately, so a front end sees the public headers and no others.
tightfit_layer(api LIBRARIES tightfit_train tightfit_report tightfit_cpu tightfit_discovery tightfit_xla)
target_include_directories(tightfit_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_source_files_properties(messages.cpp PROPERTIES COMPILE_DEFINITIONS TIGHTFIT_VERSION="${PROJECT_VERSION}")
