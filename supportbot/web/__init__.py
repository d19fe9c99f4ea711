"""The dashboard, the webhook and the API. Never imports torch: what needs a model is queued."""
