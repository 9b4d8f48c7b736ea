tightfit_layer(train_loop USES train_resume train_timing)
