"""Whether `foa.study` recovers a known effect, and finds none where there is none. All simulated.

Each pair of a population has its own inclination to look at the speaker, and its own error in pose.
It meets three times: twice as it is, and once with that inclination raised. Studies are drawn from
the population's decoded meetings, and the truth is the same contrast of everyone's true looks.
"""

import json

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.measures.catalogue import POOR
from foa_pgm.analysis.study.contrasts import contrast, holm

PAIRS, SECONDS, STUDIES, UNITS = 40, 120, 500, 12
PULLS = {"plain": 0.0, "plain again": 0.0, "raised": 0.5}  # Nats for each step.
OUTCOME = "looking_while_listening", "Child", ""
SCENE = foa.Scene(
    participants={
        "Parent": {"position": [0, -0.5, 0.9], "facing": 90},
        "Child": {"position": [0, 0.5, 0.7], "facing": -90},
    },
    targets={"toy": {"position": [0.4, 0, 0.35]}, "book": {"position": [-0.4, 0, 0.35]}},
)


def meetings_of(pair: int) -> list[xr.Dataset]:
    own, meetings = np.random.default_rng(pair).uniform(0, 0.6), []
    for number, (condition, pull) in enumerate(PULLS.items()):
        model = foa.Model(foa.HeadPose(), foa.Dwell(seconds=2), foa.Speaker(pull=own + pull))
        drawn = foa.simulate(
            SCENE,
            SECONDS,
            seed=3 * pair + number,
            model=model,
            rate=5,
            offset=5,
            dropout=0.05,
            lag=0.15,
        )
        about = json.dumps({"condition": condition, "group": str(pair)})
        meetings.append(drawn.meeting().assign_attrs(name=f"{pair} {condition}", about=about))
    return meetings


def drawn_studies(outcomes: pd.DataFrame, condition: str, shared: int) -> pd.DataFrame:
    """Each outcome's contrast with `plain`, in studies with `shared` units in both conditions."""
    random, parts = np.random.default_rng(0), []
    for _ in range(STUDIES):
        # With replacement, so that the population's own mean is what the intervals should cover.
        chosen = outcomes.loc["plain"].index[random.integers(PAIRS, size=2 * UNITS - shared)]
        one, other = (
            outcomes.loc[name].loc[chosen].reset_index(drop=True) for name in ("plain", condition)
        )
        if condition != "raised":  # The two meetings are alike, and their order is drawn too.
            swap = pd.Series(random.random(len(chosen)) < 0.5)
            one, other = one.mask(swap, other, axis=0), other.mask(swap, one, axis=0)
        parts.append((one[:UNITS], other[-UNITS:]))
    return contrast(*(pd.concat(side, axis=1, keys=range(STUDIES)) for side in zip(*parts)))


def main() -> None:
    meetings, model = [one for pair in range(PAIRS) for one in meetings_of(pair)], foa.load_model()
    truth = foa.study(meetings, measures=[OUTCOME[0]]).contrasts
    found = foa.study(map(model.decode, meetings))
    key = ["baseline", "condition", "measure", "person", "target"]
    true, ours = (
        one.set_index(key).loc["plain", "raised", *OUTCOME] for one in (truth, found.contrasts)
    )
    columns = ["difference", "low", "high", "g"]
    print(f"All {PAIRS} pairs. True looks:\n{true[columns]}")
    print(f"Decoded:\n{ours[[*columns, 'difference_off']]}")

    trusted = found.contrasts[found.contrasts["trust"] != POOR].set_index(key[2:]).index.unique()
    outcomes, rows = found.outcomes[trusted], {}
    for design, shared in ("paired", UNITS), ("half paired", UNITS // 2), ("independent", 0):
        null = drawn_studies(outcomes, "plain again", shared)
        effect = drawn_studies(outcomes[[OUTCOME]], "raised", shared)
        rows[design] = {
            "no effect: p < 0.05": (null["p"].dropna() < 0.05).mean(),
            "any after Holm": null["p"]
            .groupby(level=0)
            .apply(lambda p: (holm(p) < 0.05).any())
            .mean(),
            "effect: found": ((effect["p"] < 0.05) & (effect["difference"] > 0)).mean(),
            "mean estimate": effect["difference"].mean(),
            "covers the truth": (
                effect["low"].le(true["difference"]) & effect["high"].ge(true["difference"])
            ).mean(),
            "g covers": (effect["g_low"].le(true["g"]) & effect["g_high"].ge(true["g"])).mean(),
        }
    ami.show(
        f"{STUDIES} studies of {UNITS} pairs a condition, {len(trusted)} outcomes",
        pd.DataFrame(rows).T,
    )


if __name__ == "__main__":
    main()
