tightfit_layer(data_labels USES data_rows)
