"""Walks a bot through the protocol."""
