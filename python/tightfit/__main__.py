from tightfit.launcher import main

main()
