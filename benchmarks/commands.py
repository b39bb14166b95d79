"""Commands as whole processes, and ten hours of exact inference. Compiled code is cached first."""

import resource
import subprocess
import sys
import tempfile
import time
from functools import reduce
from pathlib import Path

import ami
import jax
import numpy as np
import pandas as pd

import foa_pgm as foa

LONG, SHORT = ami.DATA / "ami-replay" / "IS1000a", ami.DATA / "idiap-robot"


def cost_of(*arguments: object) -> dict[str, float]:
    """The peak is that of all this process's children, so ask a worker of its own for it."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "foa_pgm", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    return {"seconds": time.perf_counter() - start, "peak GiB": peak}


def seconds_of(*arguments: object) -> float:
    return min([cost_of(*arguments)["seconds"] for _ in range(3)][1:])


def commands() -> None:
    rows = {}
    for meeting in (SHORT, LONG):
        with tempfile.TemporaryDirectory() as out:
            runs = {
                "--help": ["--help"],
                "decode -m iohmm": ["decode", meeting, "-m", "iohmm", "-o", out, "--force"],
                "decode": ["decode", meeting, "-o", out, "--force"],
                "score": ["score", out, meeting],
                "report": ["report", out],
                "query": ["query", out, "--looking", "P1=P2"],
                "measures": ["measures", out],
                "fit -m iohmm": ["fit", meeting, "-m", "iohmm", "-o", Path(out, "m.yaml")],
            }
            rows[meeting.name] = {name: seconds_of(*run) for name, run in runs.items()}
    ami.show("Seconds", pd.DataFrame(rows))

    from peers import inference_calls, timed

    meeting = foa.read_meeting(LONG)
    matrix = reduce(np.kron, [np.eye(7) * 0.93 + 0.01] * 4)
    emission = np.random.default_rng(0).normal(size=(200, len(matrix)))
    each = timed(inference_calls(emission, matrix)["Viterbi"]["hmmlearn"])[2] / len(emission)
    ours, length = rows[LONG.name]["decode"], float(meeting["end"][-1])
    print(f"decode is {length / ours:.0f} times real time. Against hmmlearn on 2,401 states:")
    for rate in (25, 5):
        print(f"  at {rate} Hz, {each * rate * length / ours:.1f} times as fast")


def large_meetings() -> None:
    independent, rows = foa.load_model("iohmm").without("SharedFocus"), {}
    for people, minutes, models in (
        (4, 600, ("default", "iohmm")),
        (7, 25, ("default",)),
        (30, 60, ("default",)),
    ):
        scene = foa.Scene(layout={"shape": "round_table", "people": people})
        with tempfile.TemporaryDirectory() as folder:
            rate = 25 if people == 4 else 5
            foa.simulate(scene, 60 * minutes, model=independent, rate=rate).write(folder)
            for model in models:
                with foa.workers.processes(1) as submit:
                    cost = submit(cost_of, "decode", folder, "-m", model, "-o", Path(folder, model))
                    rows[people, minutes, model] = cost.result()
    ami.show("foa decode by people, minutes and model, with compilation", pd.DataFrame(rows).T)


def long_run(hours: int, double: bool) -> tuple[dict[str, float], np.ndarray, np.ndarray]:
    jax.config.update("jax_enable_x64", double)
    random, frames = np.random.default_rng(0), hours * 3600 * 25
    unary = random.standard_normal((frames, 4, 6), np.float32)
    unary += np.eye(6, dtype=np.float32)[random.integers(6, size=(frames // 50, 4)).repeat(50, 0)]
    moves = np.log(0.95 * np.eye(6) + 0.05 * random.dirichlet(np.ones(6), (4, 6)))
    start = time.perf_counter()
    best, marginals = foa.inference.decode(unary, moves, 0.3 * random.normal(size=(6,) * 4))
    cost = {"seconds": time.perf_counter() - start}
    cost["peak GiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return cost, best.path, marginals.probs


def ten_hours() -> None:
    runs = {}
    for settings in (1, False), (10, False), (10, True):
        with foa.workers.processes(1) as submit:
            runs[settings] = submit(long_run, *settings).result()
    costs = {f"{h} h, float{64 if double else 32}": run[0] for (h, double), run in runs.items()}
    ami.show("Viterbi and marginals at 25 Hz, with compilation", pd.DataFrame(costs).T)
    (_, path, probs), (_, exact_path, exact_probs) = runs[10, False], runs[10, True]
    print(f"{(path != exact_path).sum()} of {path.size} targets differ from float64's,")
    print(f"and probabilities by at most {np.abs(probs - exact_probs).max():.1e}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("ten_hours", "large_meetings", "commands"):
        {"ten_hours": ten_hours, "large_meetings": large_meetings, "commands": commands}[part]()
