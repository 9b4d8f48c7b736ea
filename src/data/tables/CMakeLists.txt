tightfit_layer(data_tables USES data_files LIBRARIES simdjson::simdjson)
