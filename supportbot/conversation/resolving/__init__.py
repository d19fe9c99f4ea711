"""Step 3: commands are looked up in the knowledge. Nothing here sees the customer's text."""
