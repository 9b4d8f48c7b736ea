tightfit_layer(train_job USES train_tables)
