tightfit_layer(predict USES devices tasks)
