"""Language, intent, retrieval, the choice of who answers and the grounding check. No database, Flask or Celery."""
