"""A frozen ImageNet backbone with a head of its own."""
