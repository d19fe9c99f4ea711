"""A message's way from the database to a reply. The database is the queue; Celery only wakes the workers."""
