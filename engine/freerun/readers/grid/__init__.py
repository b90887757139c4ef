"""From a grid of cells to tables: the layout, the samples and their time."""
