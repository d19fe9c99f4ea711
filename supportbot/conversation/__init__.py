"""State and handlers for questions about offers and tables: pure functions, with no database and no model."""
