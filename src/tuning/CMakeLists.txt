tightfit_layer(tuning USES tasks)
