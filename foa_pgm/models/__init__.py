"""Factors, the Model that holds them, and EM. See docs/models.md and docs/factors.md."""

from .cues import Cues, RecentCues
from .dwell import Dwell, Smooth
from .eye_gaze import EyeGaze
from .factor import Count, Factor, Observation, Pairwise, Transition, Unary
from .head_pose import HeadPose
from .likelihoods import Likelihoods
from .mixture import PanHistogram, PanMixture
from .model import Model
from .model_file import PRESETS, load_model, model_of, save_model
from .parameters import Learned, PerMeeting, Positive, Probability, Real
from .pgmpy_exchange import from_pgmpy, to_pgmpy
from .pomegranate_exchange import PomegranatePose, to_pomegranate
from .pose_posterior import PosePosterior
from .room import Room
from .shared_focus import SharedFocus
from .slides import Slides
from .sound import SpeakerHistory, SpeakerNow, WeightedSum
from .speaker import Speaker

__all__ = [
    "PRESETS",
    "Count",
    "Cues",
    "Dwell",
    "EyeGaze",
    "Factor",
    "HeadPose",
    "Learned",
    "Likelihoods",
    "Model",
    "Observation",
    "Pairwise",
    "PanHistogram",
    "PanMixture",
    "PerMeeting",
    "PomegranatePose",
    "PosePosterior",
    "Positive",
    "Probability",
    "Real",
    "RecentCues",
    "Room",
    "SharedFocus",
    "Slides",
    "Smooth",
    "Speaker",
    "SpeakerHistory",
    "SpeakerNow",
    "Transition",
    "Unary",
    "WeightedSum",
    "from_pgmpy",
    "load_model",
    "model_of",
    "save_model",
    "to_pgmpy",
    "to_pomegranate",
]
