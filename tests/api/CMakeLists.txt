tightfit_tests(api USES api)
