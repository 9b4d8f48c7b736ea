tightfit_layer(learner USES model_files optim plan ranks runtime)
