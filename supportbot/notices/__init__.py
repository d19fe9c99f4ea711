"""What staff and other systems are told: alerts, reminders and webhooks."""
