"""Chart descriptions as figures, text tables and CSV."""
