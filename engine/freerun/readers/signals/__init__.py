"""From named arrays to tables, for every format that is not a grid of cells."""
