tightfit_layer(report USES train_resume console)
