"""Stands in for _bindings.py, which the build generates with make_bindings.py."""

from typing import Any

def __getattr__(name: str) -> Any: ...
