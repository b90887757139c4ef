import caches
from freerun_workbench.launcher import main

caches.set_up()
main()
