tightfit_tests(learner USES train cpu reference)
