tightfit_layer(train_settings USES tasks options)
