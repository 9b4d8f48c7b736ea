tightfit_tests(graph USES plan cpu reference)
