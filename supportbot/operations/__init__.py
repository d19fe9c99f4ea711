"""Keeping the product running: its processes, their health, and backups."""
