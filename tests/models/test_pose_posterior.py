import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm

import foa_pgm as foa
from foa_pgm.models import Room

FORMULAS = {
    "l2": lambda p, q: np.log(2) - 2 * ((p - q) ** 2).sum(),
    "bhattacharyya": lambda p, q: np.log(2) - 2 * (1 - np.sqrt(p * q).sum()),
    "kl": lambda p, q: np.log(2) - 2 * (p * np.log(p / q) + q * np.log(q / p)).sum() ** 2,
    "expected": lambda p, q: np.log((p * q).sum() * p.size),
}


@pytest.mark.parametrize("distance", FORMULAS)
def test_distances_follow_their_equations(meeting, distance):
    frame = foa.with_posterior(foa.resample(meeting, 0.2).isel(time=[0]))
    model = foa.Model(foa.PosePosterior(distance=distance, rate=2, flat=False))
    pan, tilt = frame.direction.sel(person="P1", candidate="P2").values * (0.6, 0.4)
    normal = np.outer(norm.pdf(frame.pan_bin, pan, 12), norm.pdf(frame.tilt_bin, tilt, 12))
    p, q = (
        0.999 * a / a.sum() + 0.001 / a.size for a in (frame.pose_posterior.values[0, 0], normal)
    )
    unary = model.adapt(frame, iterations=0).graph.unary[0, 0]
    expected = FORMULAS[distance](p, q) - FORMULAS[distance](p, np.full_like(p, 1 / p.size))
    assert unary[0] - unary[-1] == pytest.approx(expected, rel=0.01, abs=0.005)


def test_wide_targets_get_flatter_templates(meeting):
    wide = meeting.assign(extent=meeting.extent * 0 + 50, direction=meeting.direction * 0)
    room = Room.of(wide, 0.2)
    flat, normal = (
        np.asarray(foa.PosePosterior(flat=flat).templates(room, 13))[0, 1] for flat in (True, False)
    )
    assert flat[4] / flat[6] > 0.9 > 0.7 > normal[4] / normal[6]


@pytest.mark.parametrize("bins", [("pan_bin", "tilt_bin"), ("pan_bin",)])
def test_a_file_of_posteriors_stands_in_for_pose(folder, meeting, bins):
    given = meeting if len(bins) == 2 else meeting.drop_vars("tilt")
    posterior = foa.with_posterior(foa.resample(given, 0.1), (8, 8)).pose_posterior
    foa.write_posteriors(7 * posterior.transpose(*bins, ...), folder / "posteriors.nc")
    (folder / "pose.csv").unlink()
    read = foa.read_meeting(folder)
    assert np.abs(read.pan - meeting.pan).median() < 1
    model = foa.Model(foa.PosePosterior(point_spread=(8, 8), share=(0.7, 0.5)), foa.Dwell())
    from_file, from_points = (foa.score(model.decode(m), meeting).accuracy for m in (read, given))
    assert from_file == pytest.approx(from_points, abs=0.02)
    assert from_file > (0.8 if len(bins) == 2 else 0.5)


def test_bad_posteriors_are_explained(folder, meeting):
    posterior = foa.with_posterior(meeting.isel(time=slice(5))).pose_posterior
    with pytest.raises(foa.InputError, match="not logs"):
        foa.write_posteriors(posterior - 1, folder / "posteriors.nc")
    with pytest.raises(foa.InputError, match="dimensions"):
        foa.write_posteriors(posterior.rename(pan_bin="yaw"), folder / "posteriors.nc")
    xr.Dataset({"other": 1.0}).to_netcdf(folder / "posteriors.nc", engine="scipy")
    with pytest.raises(foa.InputError, match="variable pose_posterior"):
        foa.read_meeting(folder)
