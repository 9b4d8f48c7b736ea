# LLVM's optimiser is off, since it would take most of the time. XLA's own passes and its buffers stay the same.
# The slow tests compile many programs, and take three quarters of the time.
tightfit_tests(xla USES learner cpu xla ENVIRONMENT XLA_FLAGS=--xla_backend_optimization_level=0
               SLOW "Devices.Shares*:Devices.OtherHeads*:Devices.TheSmallest*:Devices.AShort*:Precision.*:Lamb.*")
set_tests_properties(xla xla_slow PROPERTIES COST 200)  # They are the longest, and so start first.
