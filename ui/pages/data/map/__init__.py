"""The Map tab: the images laid out by likeness."""
