"""Factors, the Model that holds them, and EM. See docs/models.md and docs/factors.md."""

from .dwell import Dwell
from .factor import Count, Factor, Observation, Pairwise, Transition, Unary
from .head_pose import HeadPose
from .likelihoods import Likelihoods
from .model import Model
from .model_file import PRESETS, load_model, save_model
from .parameters import Learned, PerMeeting, Positive, Probability, Real
from .room import Room
from .shared_focus import SharedFocus
from .slides import Slides
from .speaker import Speaker

__all__ = [
    "PRESETS",
    "Count",
    "Dwell",
    "Factor",
    "HeadPose",
    "Learned",
    "Likelihoods",
    "Model",
    "Observation",
    "Pairwise",
    "PerMeeting",
    "Positive",
    "Probability",
    "Real",
    "Room",
    "SharedFocus",
    "Slides",
    "Speaker",
    "Transition",
    "Unary",
    "load_model",
    "save_model",
]
