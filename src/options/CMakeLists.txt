tightfit_layer(options USES model_files)
