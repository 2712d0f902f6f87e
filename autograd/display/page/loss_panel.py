"""A loss curve for the side of a page that is finished but for that."""

from __future__ import annotations

import math
from collections.abc import Sequence

from autograd.analysis.formatting import count, number

WIDTH, HEIGHT, MARGIN = 280, 110, 18
_BEFORE = '<section id="code">'


def with_loss_curve(page: str, losses: Sequence[float]) -> str:
    shown = [(n, x) for n, x in enumerate(losses) if math.isfinite(x)][:: 1 + len(losses) // WIDTH]
    if len(shown) < 2:
        return page
    low, high = min(0.0, *(x for _, x in shown)), max(x for _, x in shown)
    across, down = WIDTH / (len(losses) - 1), (HEIGHT - 2 * MARGIN) / ((high - low) or 1)
    points = " ".join(f"{n * across:.1f},{MARGIN + (high - x) * down:.1f}" for n, x in shown)
    label = 'font-size="13" fill="var(--muted)"'
    panel = f"""<section><h2>The loss, computed {count(len(losses), "time")}</h2>
<svg id="losses" viewBox="0 0 {WIDTH} {HEIGHT}" width="100%" role="img" aria-label="The loss curve">
<path d="M0 {MARGIN + high * down:.1f}H{WIDTH}" stroke="var(--line)"/>
<polyline points="{points}" fill="none" stroke="var(--ink)" stroke-width="2"/>
<text y="12" {label}>from {number(losses[0])}</text>
<text x="{WIDTH}" y="{HEIGHT - 2}" text-anchor="end" {label}>to {number(losses[-1])}</text>
</svg></section>"""
    return page.replace(_BEFORE, panel + _BEFORE, 1)
