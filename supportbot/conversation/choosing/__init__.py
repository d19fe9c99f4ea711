"""A trained judge chooses among the commands that a message may mean, and says how sure it is."""
