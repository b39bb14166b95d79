"""A detector with an estimator."""

from pathlib import Path
from typing import NamedTuple

from .detectors import Detector, load_detector
from .detectors.yunet import YuNet
from .pose import load_estimator
from .pose.estimator import Estimator
from .pose.pretrained import Pretrained


class FrontEnd(NamedTuple):
    detector: Detector
    estimator: Estimator

    @classmethod
    def load(
        cls, detector: Detector | str | Path | None, estimator: Estimator | str | Path | None
    ) -> FrontEnd:
        return cls(load_detector(detector), load_estimator(estimator))

    @property
    def name(self) -> str:
        return _name(self.detector.name, self.estimator.name)

    @property
    def key(self) -> bytes:
        return self.detector.key + self.estimator.key

    @property
    def betters(self) -> list[str]:
        """The names of those that it only stands in for, the best first."""
        detectors = [YuNet.name] * self.detector.stands_in + [self.detector.name]
        estimators = [Pretrained.name] * self.estimator.stands_in + [self.estimator.name]
        return [_name(detector, one) for detector in detectors for one in estimators][:-1]


def _name(detector: str, estimator: str) -> str:
    return f"detector {detector}, estimator {estimator}"
