"""One HTML file with everything inside it, from the templates in web/."""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).with_name("web")), autoescape=True)


def render(template: str, data: dict[str, Any], **context: Any) -> str:
    """`data` reaches the page's script as `DATA`."""
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
    # No text of a user's can end the script.
    script = re.sub("<", r"\\u003c", json.dumps(data, separators=(",", ":")))
    return _TEMPLATES.get_template(template).render(
        context, plotly=Markup(plotly), data=Markup(script)
    )
