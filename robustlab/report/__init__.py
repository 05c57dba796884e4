"""Charts built from results, and the figures, tables and reports made of them."""
