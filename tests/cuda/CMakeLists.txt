tightfit_tests(cuda USES train cpu xla discovery)
