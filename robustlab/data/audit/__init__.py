"""What the pixels and names alone say about a dataset: twins, groups, odd images and shortcuts."""
