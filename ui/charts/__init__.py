"""Chart descriptions on screen."""
