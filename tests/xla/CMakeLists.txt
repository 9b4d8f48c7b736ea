tightfit_tests(xla USES train cpu xla)
