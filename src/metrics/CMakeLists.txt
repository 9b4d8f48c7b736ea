tightfit_layer(metrics USES data_tokens)
