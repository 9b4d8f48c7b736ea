tightfit_layer(data_tokens USES data_rows data_splits)
target_compile_definitions(tightfit_data_tokens PRIVATE TIGHTFIT_VERSION="${PROJECT_VERSION}")
