# These compile many programs, and take three quarters of the time.
tightfit_tests(xla USES learner cpu xla SLOW "Devices.Shares*:Devices.OtherHeads*:Devices.TheSmallest*:Devices.AShort*:Precision.*:Lamb.*")
