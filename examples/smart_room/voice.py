"""Hearing with pocketsphinx and speaking with espeak-ng, both offline."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder, Endpointer
from scipy.io import wavfile
from scipy.signal import resample_poly

RATE = 16_000


def spoken(text: str) -> NDArray:
    """Samples at RATE."""
    with tempfile.TemporaryDirectory() as folder:
        wave = Path(folder, "said.wav")
        subprocess.run(
            ["espeak-ng", "-v", "en-us", "-s", "130", "-w", wave, "--", text], check=True
        )
        return samples_of(wave)


def samples_of(wave: Path) -> NDArray:
    """From a 16-bit WAV file."""
    rate, samples = wavfile.read(wave)
    mono = samples.reshape(len(samples), -1).mean(1)
    return resample_poly(mono, RATE, rate).clip(-32768, 32767).astype(np.int16)


def heard(samples: NDArray) -> Iterator[tuple[float, float, str]]:
    """The start, end and words of each utterance, as soon as it is over."""
    grammar = str(Path(__file__).with_name("commands.gram"))
    decoder, ends, speech = Decoder(jsgf=grammar, loglevel="FATAL"), Endpointer(), b""
    sound = samples.tobytes()
    for at in range(0, len(sound) - ends.frame_bytes + 1, ends.frame_bytes):
        speech += ends.process(sound[at : at + ends.frame_bytes]) or b""
        if speech and not ends.in_speech:
            decoder.start_utt()
            decoder.process_raw(speech, full_utt=True)
            decoder.end_utt()
            words, speech = decoder.hyp(), b""
            yield ends.speech_start, ends.speech_end, words.hypstr if words else ""
