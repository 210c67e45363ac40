"""Runs tournaments: what plays next, results, and resuming."""
