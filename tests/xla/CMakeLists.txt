tightfit_tests(xla USES learner cpu xla)
# The longest starts first.
set_tests_properties(xla PROPERTIES COST 2)
