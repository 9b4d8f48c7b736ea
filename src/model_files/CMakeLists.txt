tightfit_layer(model_files USES models metrics run_folder)
