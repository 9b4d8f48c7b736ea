tightfit_layer(xla USES runtime pjrt stablehlo)
