"""Finds the tables in a grid, decides what each column holds, and reads their rows into the model."""
