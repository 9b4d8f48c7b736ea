tightfit_layer(blend USES predict tuning)
