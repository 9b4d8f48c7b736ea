tightfit_tests(learner USES learner cpu reference)
