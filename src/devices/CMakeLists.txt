tightfit_layer(devices USES learner console cpu discovery xla)
