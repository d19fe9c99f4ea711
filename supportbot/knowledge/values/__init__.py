"""What one cell or phrase holds: a price, a date, a phone number, a count."""
