"""MediaPipe's face transforms. Its camera's axes are right, up and backward, in centimetres."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foa_pgm.data.faces import HEAD, PLACE, focal_length, reaimed
from foa_pgm.errors import InputError

_VERTICAL_FOV = 63  # Degrees, which MediaPipe assumes of every camera.


def faces_from_mediapipe(
    times: Sequence[float],
    matrices: Sequence[ArrayLike],
    *,
    size: tuple[float, float] | None = None,
    fov: float = 70,
) -> pd.DataFrame:
    """A table of faces, for `pose_from_faces` and `scene_from_faces`.

    Args:
        times: Seconds, for each frame.
        matrices: For each frame, its `facial_transformation_matrixes`: 4 × 4 for each face, if any.
        size: The picture's width and height. Without it, the lens is taken for MediaPipe's own.
        fov: The camera's degrees along the picture's longer side.
    """
    if len(times) != len(matrices):
        raise InputError(f"there are {len(times)} times for {len(matrices)} frames")
    frames = [np.asarray([] if one is None else one, float) for one in matrices]
    if any(one.size and one.shape[-2:] != (4, 4) for one in frames) or not frames:
        raise InputError("give each frame's facial_transformation_matrixes, which are 4 × 4")
    frames = [one.reshape(-1, 4, 4) if one.size else np.full((1, 4, 4), np.nan) for one in frames]
    stacked = np.concatenate(frames)
    if np.abs(np.nan_to_num(stacked[:, 3, :3])).max() > 1e-3:
        raise InputError("the matrices are transposed; their last row must be 0, 0, 0, 1")
    ours = stacked[:, [2, 0, 1]] * np.array([-1, -1, 1])[:, None]
    faces = pd.DataFrame({"time": np.repeat(np.asarray(times, float), list(map(len, frames)))})
    faces[HEAD], faces[PLACE] = ours[..., 2], ours[..., 3] / 100  # The nose is the face's own +z.
    faces.attrs["source"] = "the MediaPipe matrices"
    if size is None:
        faces.attrs["assumed_lens"] = (
            f"they assume a lens that sees {_VERTICAL_FOV}° from top to bottom; "
            "give faces_from_mediapipe the picture's `size` and the camera's `fov`"
        )
        return faces
    # A longer lens shows the same face, as far to the side, from further away.
    assumed = faces[PLACE].to_numpy(copy=True)
    faces[PLACE[0]] *= focal_length(size, fov) / focal_length(size[1], _VERTICAL_FOV)
    faces[HEAD] = reaimed(faces[HEAD].to_numpy(), assumed, faces[PLACE].to_numpy())
    return faces
