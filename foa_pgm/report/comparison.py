"""Models side by side."""

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

_PANELS = {
    "accuracy": "Accuracy",
    "gain": "Gain over the first model (95% interval)",
    "event_f1": "Event F1",
    "calibration_error": "Calibration error (lower is better)",
    "log_likelihood": "Held-out log-likelihood per second",
}


def plot_comparison(table: pd.DataFrame) -> Figure:
    """A panel for each main measure of `Comparison.table`."""
    panels = [name for name in _PANELS if name in table and table[name].notna().any()]
    rows = range(len(table))
    with mpl.rc_context({"text.parse_math": False}):
        figure = Figure((2 + 3 * len(panels), 1 + 0.35 * len(table)), dpi=130, layout="constrained")
        for axes, name in zip(
            figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels
        ):
            if name == "gain":
                axes.axvline(0, color="grey", lw=0.8)
                axes.hlines(rows, table["gain_low"], table["gain_high"], color="#0072b2")
                axes.plot(table[name], rows, "o", color="#0072b2")
            else:
                axes.bar_label(axes.barh(rows, table[name], 0.6, color="#0072b2"), fmt=" %.3f ")
                axes.margins(x=0.25)
            axes.set_title(_PANELS[name], loc="left", fontsize=10)
            axes.set(yticks=rows, yticklabels=table.index, ylim=(len(table) - 0.5, -0.5))
            axes.spines[["top", "right"]].set_visible(False)
    return figure
