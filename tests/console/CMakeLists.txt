tightfit_tests(console USES console)
