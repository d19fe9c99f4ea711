"""A customer's rights under the PDPA: a copy of their data, its erasure, and a limit on keeping it."""
