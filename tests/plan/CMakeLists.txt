tightfit_tests(plan USES learner cpu xla)
