"""Contacts, tickets and messages, and who holds each conversation."""
