tightfit_tests(data USES data_tokens)
