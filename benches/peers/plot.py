"""Draws the comparison of MCP servers: `plot.py FILE.svg`, with `{measure: {server: figure}}` as JSON on stdin."""

import json
import sys

import matplotlib.pyplot as plt

figures: dict[str, dict[str, float]] = json.load(sys.stdin)
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "skillbase", "font.family": "sans-serif"})
figure, panels = plt.subplots(1, len(figures), figsize=(11, 2.2), sharey=True, layout="constrained")
for panel, (measure, servers) in zip(panels, figures.items(), strict=True):
    colours = ["#b7410e" if name == "skillbase" else "#8a94a0" for name in servers]
    bars = panel.barh(list(servers), list(servers.values()), color=colours)
    panel.bar_label(bars, [f"{value:,.0f}" if value >= 20 else f"{value:.1f}" for value in servers.values()], padding=3)
    panel.set(title=measure, xticks=[], xlim=(0, 1.2 * max(servers.values())))
    panel.spines[["top", "right", "bottom"]].set_visible(False)
panels[0].invert_yaxis()
figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})
