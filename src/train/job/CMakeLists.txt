tightfit_layer(train_job USES tasks outputs)
