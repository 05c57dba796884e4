"""Groups of mistakes that have something in common."""
