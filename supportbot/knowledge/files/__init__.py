"""File formats in, grids of text and paragraphs out. Nothing here knows what a price is."""
