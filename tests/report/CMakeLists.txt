tightfit_tests(report USES report)
