tightfit_layer(train_job USES train_teacher train_baseline tuning)
