"""The escalation report."""
