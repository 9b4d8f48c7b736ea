tightfit_layer(io USES base)
