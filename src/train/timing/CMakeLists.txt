tightfit_layer(train_timing USES run_folder)
