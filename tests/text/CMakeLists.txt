tightfit_tests(text USES text)
