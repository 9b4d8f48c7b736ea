tightfit_layer(train USES io text data models optim runtime plan)
