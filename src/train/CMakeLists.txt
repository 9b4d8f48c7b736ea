tightfit_layer(train USES ranks io text data models optim runtime plan)
