tightfit_layer(data_cells USES base text)
