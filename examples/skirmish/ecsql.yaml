# The field that the explorer first colours its map by.
colour: soldier.army
