tightfit_tests(backends USES cpu reference SOURCES op_cases.cpp)
