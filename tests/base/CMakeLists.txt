tightfit_tests(base USES base)
