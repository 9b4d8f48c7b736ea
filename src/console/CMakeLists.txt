tightfit_layer(console USES base ranks)
