tightfit_tests(api USES api)
set_tests_properties(api PROPERTIES ENVIRONMENT TIGHTFIT_CACHE=off)
