"""Files that hold a whole dataset, or a split of one."""
