tightfit_layer(train_baseline USES tasks)
