"""The owner's settings for each errand. Each is a table of `shop.toml`, and a form in the dashboard."""
