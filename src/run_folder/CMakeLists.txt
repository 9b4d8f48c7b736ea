tightfit_layer(run_folder USES base io)
