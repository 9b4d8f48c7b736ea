tightfit_layer(train_teacher USES train_tables predict)
