tightfit_layer(plan USES graph optim ranks runtime)
