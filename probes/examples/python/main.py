"""What the build packs: the probe in app.py, and what Python would import for it only at run time."""

# `socket` needs this for every host name.
import encodings.idna  # noqa: F401

from app import Snapshot

__all__ = ["Snapshot"]
