tightfit_layer(runtime USES graph)
