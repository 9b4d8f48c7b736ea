tightfit_layer(report USES train)
