tightfit_layer(data_splits USES data_labels)
