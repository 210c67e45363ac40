"""Uploaded bots: receiving, storing, building and checking them, with deadlines and quotas."""
