"""Ways to turn one model's cache into another's: how each is fitted, applied and stored."""
