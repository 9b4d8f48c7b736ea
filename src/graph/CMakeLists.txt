tightfit_layer(graph USES base)
