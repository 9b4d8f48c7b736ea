tightfit_layer(train_resume USES train_job)
