tightfit_layer(train_advice USES train_job)
