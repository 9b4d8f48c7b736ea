tightfit_layer(blend USES predict tuning train_tables)
