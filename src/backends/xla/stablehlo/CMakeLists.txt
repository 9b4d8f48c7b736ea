tightfit_layer(stablehlo USES graph)
