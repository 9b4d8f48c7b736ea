tightfit_layer(model_files USES models data_tokens run_folder)
