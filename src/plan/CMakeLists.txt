tightfit_layer(plan USES graph optim runtime)
