tightfit_tests(pjrt USES pjrt)
