tightfit_layer(charts USES metrics)
