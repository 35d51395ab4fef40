"""The HTML report of measures or of flow."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

from . import _bindings as c
from ._context import Call, Result
from ._errors import ArgumentError
from ._native import Handle, Name, encode_path, io, library
from ._scan import Scan
from ._source import FileStream, refuse_to_replace


class ReportFile:
    """Is opened before the work, so that a bad name shows at once. Without one it does nothing."""

    def __init__(self, call: Call, path: Name | None, scan: Scan, unit: str) -> None:
        self._call, self._output = call, None
        if path is None:
            return
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ArgumentError(f"a report's name must end in .html, unlike {os.fspath(path)!r}")
        refuse_to_replace(scan.samples, path)
        self._findings = c.Findings(unit=unit.encode())
        if isinstance(scan.samples, FileStream):
            self._findings.name = scan.samples.file.name
            if all(indices.step == 1 for indices in scan.samples.ranges):
                self._findings.scan_dims = scan.samples.file.shape[::-1]
        self._output = call.hold(Handle("output"))
        self._output.check(io.isoslab_output_open(self._output.address, encode_path(path)))

    def write(self, result: Result) -> None:
        """Its pictures take further calls, so get the call's own report first."""
        if self._output is None:
            return
        call, warning = self._call, ctypes.create_string_buffer(1024)
        call.warnings.append(library.isoslab_warning(call.context))
        call.causes.append(self._output.error)
        self._findings.chain, self._findings.result = ctypes.pointer(result.chain), result.pointer
        ends = self._output.address, warning, len(warning)
        call.check(io.isoslab_write_report(call.context, self._findings, *ends))
        call.warnings.append(warning.value)
