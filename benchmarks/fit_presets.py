"""Refit the parameters that ship with the presets, or with those named, on all of AMI replay."""

import sys

import ami

import foa_pgm as foa
from foa_pgm.models import PRESETS
from foa_pgm.models.graph.parameters import learned_fields

CREDIT = """\
Written by benchmarks/fit_presets.py. Fitted on AMI replay: simulated head pose with the real
focus labels, speech and slide times of the AMI Meeting Corpus (Carletta et al. 2005, CC BY 4.0)."""


def refit(name: str) -> None:
    model = foa.load_model(name).untrained()
    if any(map(learned_fields, model.factors)):
        fitted = model.fit(ami.meetings())
        foa.save_model(fitted, PRESETS[name], comment=CREDIT)
        print(f"{name}: {fitted.training}", flush=True)


if __name__ == "__main__":
    ami.in_parallel(
        refit, sys.argv[1:] or [name for name in PRESETS if name not in ("devices", "live")]
    )
