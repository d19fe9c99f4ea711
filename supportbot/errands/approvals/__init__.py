"""Approvals as they are recorded, decided and used."""
