"""Files that ship with Freerun: the icon and the simulated examples."""
