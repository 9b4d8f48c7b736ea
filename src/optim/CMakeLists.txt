tightfit_layer(optim USES graph)
