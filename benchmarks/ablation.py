"""`default` without each of its parts, and `iohmm` without each prior, refitted for each fold."""

from typing import get_args

import ami

import foa_pgm as foa
from foa_pgm.models.factors.cues.cue import Kind

COLUMNS = ["accuracy", "per_frame", "calibration_error", "glances", "gain", "gain_low", "gain_high"]

if __name__ == "__main__":
    default, iohmm = foa.load_model("default"), foa.load_model("iohmm")
    # One pass is twice as quick to train, so the cues are ablated there.
    single = default.replace("Cues", passes=1)
    groups = {
        "default with one pass": {
            "one pass": single,
            "no rehearsals": single.replace("Cues", rehearsals=0),
        }
        | {
            f"no {cue}": single.replace("Cues", without=[cue])
            for cue in get_args(Kind)
            if cue != "pose"
        },
        "iohmm": {"iohmm": iohmm}
        | {f"no {key}": iohmm.without(key) for key in ("SharedFocus", "Speaker", "Slides")}
        | {"no adaptation": iohmm.replace("HeadPose", offset_prior=0, shift_prior=0)},
    }
    for title, models in groups.items():
        table = ami.merged(ami.in_parallel(ami.cross_validate, models.items())).table
        ami.show(f"{title}: AMI replay (real labels, simulated pose)", table[COLUMNS])
