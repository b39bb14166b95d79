"""Every preset on AMI replay, leaving one series out."""

import sys

import ami

import foa_pgm as foa
from foa_pgm.models import PRESETS

if __name__ == "__main__":
    names = sorted(PRESETS.keys() - {"devices", "live"}, key=lambda name: (name != "iohmm", name))
    names = sys.argv[1:] or names
    result = ami.merged(
        ami.in_parallel(ami.cross_validate, [(name, foa.load_model(name)) for name in names])
    )
    ami.show("AMI replay (real labels, simulated pose)", result.table)
    rows = result.by_meeting.eval("right = accuracy * seconds")
    sums = rows.pivot_table(["right", "seconds"], "model", "group", "sum")
    ami.show("Accuracy by held-out series", sums["right"] / sums["seconds"])
