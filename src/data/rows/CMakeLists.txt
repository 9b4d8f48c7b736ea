tightfit_layer(data_rows USES data_tables)
