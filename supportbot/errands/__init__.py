"""Bookings, orders, quotations and approvals as they are recorded, changed and followed up."""
