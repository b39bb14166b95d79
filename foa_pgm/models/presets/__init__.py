"""The models that ship."""

from pathlib import Path

PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
PRESETS["live"] = PRESETS["default"]  # Loading limits how far it looks ahead.
