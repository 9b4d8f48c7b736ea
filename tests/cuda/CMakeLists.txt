tightfit_tests(cuda USES learner cpu xla discovery)
