"""What only the published studies need: their figures, their headlines and digit strings."""
