tightfit_layer(models USES graph)
