"""The commands that make the trained and derived files which ship with the product."""
