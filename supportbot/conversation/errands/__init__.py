"""Errands in conversation: collect what is missing, read it back, and get a yes. Nothing here is stored."""
