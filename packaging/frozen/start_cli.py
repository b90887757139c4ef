from freerun.cli import main

main()
