"""A self-hosted support bot that answers from the owner's own files."""
