tightfit_tests(data USES data)
