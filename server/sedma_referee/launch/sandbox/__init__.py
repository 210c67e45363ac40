"""Running and building bots that are not trusted, each in a bubblewrap sandbox of its own."""

from .limits import Limits, SandboxError
from .sandbox import Sandbox

__all__ = ["Limits", "Sandbox", "SandboxError"]
