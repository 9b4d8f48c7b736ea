tightfit_layer(options USES train_job)
