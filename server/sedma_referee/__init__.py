"""The Sedma referee. Its public Python API is in `rules` and `training`."""

__version__ = "0.2.0"
