"""Who speaks when from microphones, and whose each anonymous voice is."""

import tempfile
from pathlib import Path

import ami
import numpy as np
import pandas as pd
from scipy.io import wavfile
from scipy.signal import fftconvolve

import foa_pgm as foa
from foa_pgm.data.timeline import covered
from foa_pgm.io.formats.rttm import read_rttm

RATE = 16_000


def microphones(decibels: float) -> float:
    """Two real conversations, split by their reference into a microphone for each speaker."""
    random, agreement = np.random.default_rng(0), []
    for name, reference in ("sample", "sample"), ("dev00", "debug.development"):
        sound = wavfile.read(ami.DATA / "audio" / f"{name}.wav")[1].astype(float)
        turns = read_rttm(ami.DATA / "audio" / f"{reference}.rttm", name).groupby("speaker")
        edges = np.arange(len(sound) + 1) / RATE
        truth = np.array([covered(rows["start"], rows["end"], edges) for _, rows in turns])
        own = truth * sound / np.abs(sound).max()
        echo = random.normal(size=4000) * np.exp(-np.arange(4000) / 800)
        echo *= 10 ** (decibels / 20) / np.linalg.norm(echo)
        heard = own + fftconvolve(own[::-1], echo[None])[:, : len(sound)]
        heard = heard * [[0.8], [0.2]] + random.normal(0, 2e-4, own.shape)
        with tempfile.TemporaryDirectory() as folder:
            wavfile.write(path := Path(folder) / "two.wav", RATE, heard.T.astype(np.float32))
            found = foa.speech_from_microphones([path])
        for channel, speaks in zip(("channel1", "channel2"), truth):
            rows = found[found["speaker"] == channel]
            agreement.append(np.mean(covered(rows["start"], rows["end"], edges) == speaks))
    return float(np.mean(agreement))


def matches(series: str) -> list[dict]:
    model, rows, held_out = ami.fitted_without("default", series), [], ami.folds()[series][1]
    for meeting in held_out:
        speech = read_rttm(ami.DATA / "ami-replay" / meeting.attrs["name"] / "speech.rttm")
        speech["speaker"] += "?"
        for title, seconds in ("whole", None), ("first five minutes", 300):
            focus = model.decode(meeting.drop_vars("speaking").sel(time=slice(seconds)))
            for voice, person in foa.match_speakers(speech, focus)["person"].items():
                outcome = {"": "unsure", voice[:-1]: "right"}.get(person, "wrong")
                rows.append({"stretch": title, "outcome": outcome})
    return rows


if __name__ == "__main__":
    by_leak = pd.Series({f"{decibels} dB": microphones(decibels) for decibels in (-20, -12, -6)})
    ami.show("Time agreeing with the reference (real voices, simulated cross-talk)", by_leak)
    table = pd.DataFrame([row for rows in ami.in_parallel(matches, ami.folds()) for row in rows])
    ami.show(
        "Voices: AMI replay (real labels, simulated pose)",
        pd.crosstab(table["stretch"], table["outcome"]),
    )
