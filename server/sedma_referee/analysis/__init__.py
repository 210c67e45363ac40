"""Judging moves by playing them out. `judge.judge` is the place to begin.

This file imports nothing, so that a worker can lower its priority before it loads NumPy.
"""
