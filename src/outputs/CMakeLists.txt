tightfit_layer(outputs USES metrics run_folder)
