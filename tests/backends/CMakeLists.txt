tightfit_tests(backends USES optim cpu reference xla SOURCES agreement.cpp op_cases.cpp)
set_tests_properties(backends PROPERTIES COST 1)
