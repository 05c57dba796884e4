"""A report: its sections, and the HTML and PDF made of them."""
