tightfit_tests(run_folder USES run_folder)
