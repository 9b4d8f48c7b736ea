from tightfit.command.launcher import main

main()
