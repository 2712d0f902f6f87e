"""The colours of drawings, pages and plots.

Blue and orange stay distinct under the common kinds of colour blindness.
"""

from __future__ import annotations

from typing import NamedTuple


class Palette(NamedTuple):
    paper: str
    panel: str
    ink: str
    muted: str
    line: str
    rule: str
    leaf: str
    group: str
    now: str
    spotlight: str  # the outline of what is `now`
    positive: str
    negative: str
    broken: str
    third: str  # with the pair for sign, for classes and layers. From Okabe and Ito's palette
    fourth: str
    fifth: str
    sixth: str


LIGHT = Palette(
    *("#ffffff", "#f5f7fa", "#1c2430", "#5a6573", "#98a2b0", "#d9dfe7", "#f0f7ec", "#e6ebf2"),
    *("#fff0b3", "#9a7200", "#1769aa", "#b34d00", "#b0126b"),
    *("#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
)
DARK = Palette(
    *("#14181f", "#1c222b", "#e8ecf2", "#a3aebc", "#6f7b8b", "#333c49", "#1c2a20", "#2a3340"),
    *("#443a12", "#f2c94c", "#74b9f5", "#ffa45c", "#ff85c8"),
    *("#2fc79c", "#e09ac2", "#f0e442", "#a5d8f5"),
)
