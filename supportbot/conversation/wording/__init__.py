"""Step 4: results become sentences in the customer's language, each with its evidence."""
