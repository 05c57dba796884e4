"""Image files, labelled by their folders or by a table."""
