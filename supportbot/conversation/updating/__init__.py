"""Step 2: what the conversation is about so far, and how a message changes that."""
