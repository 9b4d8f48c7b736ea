tightfit_layer(data USES base text)
