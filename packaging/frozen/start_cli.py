import caches
from freerun.cli import main

caches.set_up()
main()
