"""Levels that are found in the histogram."""

from __future__ import annotations

import ctypes
from typing import Literal

from . import _structs as c
from ._context import Call, choice
from ._native import library

Rule = Literal["auto", "otsu"]


def rule_named(level: str) -> int:
    choice("level", level, ["auto", "otsu"])
    return c.THRESHOLD_RULES.index(level)


def find_threshold(call: Call, volume: c.Volume, rule: int) -> float:
    threshold = ctypes.c_double()
    call.check(library.isoslab_find_threshold(call.context, volume, rule, ctypes.byref(threshold)))
    return threshold.value
