"""One HTML file with everything inside it, from the templates in web/."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).with_name("web")), autoescape=True)


def render(template: str, data: Mapping[str, object], **context: object) -> str:
    """`data` reaches the page's script as `DATA`."""
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
    # Escaped, so that a user's text cannot close the script element.
    script = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
    return _TEMPLATES.get_template(template).render(
        context, plotly=Markup(plotly), data=Markup(script)
    )


def render_static(template: str, **context: object) -> str:
    """For a template that empties the block `scripts`."""
    return _TEMPLATES.get_template(template).render(context)
