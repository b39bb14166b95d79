"""Refit the parameters that ship with the presets, on all of AMI replay."""

import ami

import foa_pgm as foa
from foa_pgm.models import PRESETS

CREDIT = """\
Written by benchmarks/fit_presets.py. Fitted on AMI replay: simulated head pose with the real
focus labels, speech and slide times of the AMI Meeting Corpus (Carletta et al. 2005, CC BY 4.0)."""

if __name__ == "__main__":
    meetings = [meeting for group in ami.read_series().values() for meeting in group]
    model = ami.train_iohmm(meetings)
    foa.save_model(model, PRESETS["iohmm"], comment=CREDIT)
    print(model)
