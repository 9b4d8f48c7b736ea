tightfit_tests(learner USES tasks cpu reference)
