"""Factors, the Model that holds them, and EM. See docs/models.md and docs/factors.md."""

from .exchange.pgmpy import from_pgmpy, to_pgmpy
from .exchange.pomegranate import PomegranatePose, to_pomegranate
from .factors.cues import Cues, RecentCues
from .factors.durations import Durations, WeakDurations
from .factors.dwell import Dwell, Smooth
from .factors.eye_gaze import EyeGaze
from .factors.head_pose import HeadPose
from .factors.likelihoods import Likelihoods
from .factors.mixture import PanHistogram, PanMixture
from .factors.mutual_gaze import MutualGaze
from .factors.pose_posterior import PosePosterior
from .factors.regimes import Regimes
from .factors.shared_focus import SharedFocus
from .factors.slides import Slides
from .factors.speaker import Speaker
from .factors.speaker_history import SpeakerHistory
from .factors.speaker_now import SpeakerNow
from .factors.weighted_sum import WeightedSum
from .graph.factor import (
    Count,
    Factor,
    GroupChain,
    Observation,
    Pairwise,
    Staged,
    Transition,
    Unary,
)
from .graph.parameters import Learned, PerMeeting, Positive, Probability, Real
from .graph.room import Room
from .model import Model
from .model_file import load_model, model_of, save_model
from .presets import PRESETS

__all__ = [
    "PRESETS",
    "Count",
    "Cues",
    "Durations",
    "Dwell",
    "EyeGaze",
    "Factor",
    "GroupChain",
    "HeadPose",
    "Learned",
    "Likelihoods",
    "Model",
    "MutualGaze",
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
    "Regimes",
    "Room",
    "SharedFocus",
    "Slides",
    "Smooth",
    "Speaker",
    "SpeakerHistory",
    "SpeakerNow",
    "Staged",
    "Transition",
    "Unary",
    "WeakDurations",
    "WeightedSum",
    "from_pgmpy",
    "load_model",
    "model_of",
    "save_model",
    "to_pgmpy",
    "to_pomegranate",
]
