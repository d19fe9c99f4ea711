"""Exceptions that only the owner may allow, and a customer's own go-ahead on an estimate."""
