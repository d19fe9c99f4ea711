"""Reads running text into passages, and the charges, prices and closures that its sentences state."""
