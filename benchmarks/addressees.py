"""Addressees on AMI, leaving one series out. With --ship, also refit the parameters that ship."""

import sys

import ami
import pandas as pd
import xarray as xr
import yaml

import foa_pgm as foa
from foa_pgm.analysis.addressees import PARAMETERS, train_addressees

CREDIT = """\
# Written by benchmarks/addressees.py. Trained on the addressee and focus labels and the speech of
# the AMI Meeting Corpus (Carletta et al. 2005, CC BY 4.0), and focus decoded from simulated pose.
"""


def labels(meeting: xr.Dataset) -> pd.DataFrame:
    return pd.read_csv(ami.DATA / "ami-replay" / meeting.attrs["name"] / "addressees.csv")


def codings(meeting: xr.Dataset) -> dict[str, xr.Dataset]:
    true = foa.focus_of_labels(foa.resample(meeting, 0.2))
    return {"true focus": true, "decoded focus": ami.held_out_focus(meeting)}


def examples(meetings: list[xr.Dataset]) -> list[tuple[xr.Dataset, pd.DataFrame]]:
    return [(focus, labels(meeting)) for meeting in meetings for focus in codings(meeting).values()]


def main() -> None:
    rows = []
    for name, (others, own) in ami.folds().items():
        # Decoded focus would carry the left-out series in, through the models that decoded it.
        model = ami.fitted_without("default", name)
        seen = [(codings(m)["true focus"], labels(m)) for m in others]
        network = train_addressees(seen + [(model.decode(m), labels(m)) for m in others])
        for meeting in own:
            said = labels(meeting)
            right = {"series": name, "always group": said["addressee"] == "group"}
            for kind, focus in codings(meeting).items():
                right[kind] = foa.addressees(focus, said, network)["addressee"] == said["addressee"]
            rows.append(pd.DataFrame(right))
    table = pd.concat(rows)
    ami.show("Accuracy by series", table.groupby("series").mean())
    ami.show(f"Over all {len(table)} utterances", table.drop(columns="series").mean())
    if "--ship" in sys.argv:
        network = train_addressees(examples(ami.meetings()))
        PARAMETERS.write_text(CREDIT + yaml.safe_dump(network.model_dump()))


if __name__ == "__main__":
    main()
