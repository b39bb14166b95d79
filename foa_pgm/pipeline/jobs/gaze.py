import pandas as pd

from foa_pgm.analysis.gaze import head_share, labels_from_gaze
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.folder import read_meeting

from ..outputs import csv_file, new_file
from ..progress import Progress, ignore


def gaze(
    meeting: PathLike, out: PathLike | None = None, *, progress: Progress = ignore
) -> pd.DataFrame:
    """The head's share of each person's gaze. `out` is a new file for labels made from gaze."""
    path = None if out is None else new_file(csv_file(out))
    progress("reading", 0)
    opened = read_meeting(meeting, labels=False)
    shares = head_share(opened)
    if path:
        write_text(path, labels_from_gaze(opened).to_csv(index=False, lineterminator="\n"))
    return shares
