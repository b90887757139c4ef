from freerun_workbench.launcher import main

main()
