"""The owner's files: reading them, keeping their versions, and the public facts that they hold."""
