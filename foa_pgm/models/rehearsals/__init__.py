"""Simulated meetings with known focus, which the networks train on and the tests decode.

A corpus has few people, and often one room and one kind of meeting. Rehearsals teach the networks
what stays true for other heads, trackers, rooms and tasks.
"""

from .replay import replay
from .study import invent_study

__all__ = ["invent_study", "replay"]
