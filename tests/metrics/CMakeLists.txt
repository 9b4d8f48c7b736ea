tightfit_tests(metrics USES train)
