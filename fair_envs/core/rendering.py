"""Render modes, shared by single and vector envs."""

from typing import Any

import numpy as np

from fair_envs.core.batch import Batch
from fair_envs.core.checks import one_of
from fair_envs.core.text import printable

RENDER_MODES = ["ansi", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 4}
FRAME_INCHES = (12.8, 7.2)


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(batch: Batch, row: int, mode: str | None) -> str | np.ndarray | None:
    if mode is None:
        return None
    if mode == "ansi":
        return printable(batch.describe(row))
    from fair_envs.core.plots import frame_text, new_figure, to_pixels

    with frame_text():
        figure = new_figure(*FRAME_INCHES)
        batch.draw(figure, row)
        return to_pixels(figure)
