tightfit_layer(tasks USES learner)
