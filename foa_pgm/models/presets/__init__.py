"""The models that ship, and the two cases in which one stands in for `default`."""

from collections.abc import Sequence
from pathlib import Path

from foa_pgm.io.formats.yaml_file import YamlFile
from foa_pgm.scene.scene import Scene

from ..factors.cues import Cues
from ..graph.factor import Factor, SizeDependent
from ..graph.parameters import untrained
from ..stored import read_contents

PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def factors_for_group(factor: Factor, people: int) -> Sequence[Factor]:
    """Networks mislead in groups much larger than they saw, so `iohmm` does their job there."""
    if isinstance(factor, Cues) and people > factor.most_people:
        fitted = read_contents(YamlFile(PRESETS["iohmm"])).factors
        return fitted if factor.networks else [untrained(one) for one in fitted]
    return factor.for_group(people) if isinstance(factor, SizeDependent) else [factor]


def live_default(scene: Scene) -> str:
    """`default` needs the whole meeting, so live use takes another preset."""
    has_table = any(target.role == "table" for target in scene.targets.values())
    return "live" if has_table else "devices"
