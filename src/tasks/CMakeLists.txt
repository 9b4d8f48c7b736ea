tightfit_layer(tasks USES learner outputs charts)
