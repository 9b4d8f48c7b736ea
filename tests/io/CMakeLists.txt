tightfit_tests(io USES io)
