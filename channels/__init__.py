"""Adapters for the services that customers write through: wire formats in, plain messages out. No database."""
