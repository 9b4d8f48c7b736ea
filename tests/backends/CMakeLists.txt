# Most of the time goes on LLVM's optimiser for XLA. At level 0, tanh-GELU's slope would miss the bound for f32.
tightfit_tests(backends USES optim cpu reference xla SOURCES agreement.cpp op_cases.cpp
               SHARDS 4 ENVIRONMENT XLA_FLAGS=--xla_backend_optimization_level=1)
