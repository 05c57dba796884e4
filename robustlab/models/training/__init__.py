"""What a classifier learns from, and the one training loop."""
