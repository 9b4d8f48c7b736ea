tightfit_tests(plan USES train cpu xla)
