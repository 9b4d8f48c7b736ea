tightfit_tests(backends USES cpu reference xla SOURCES agreement.cpp op_cases.cpp)
