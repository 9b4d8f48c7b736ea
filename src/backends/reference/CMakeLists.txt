tightfit_layer(reference USES graph runtime)
