"""Reads files with Isoslab's sources, through the program that ISOSLAB_SOURCE_DUMP names."""

import collections
import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = os.environ["ISOSLAB_SOURCE_DUMP"]
REFUSED = 10


class Refusal(Exception):
    pass


class Volume:
    """`samples` is indexed z, y, x."""

    def __init__(self, output):
        header, _, data = output.partition(b"\n\n")
        fields = collections.defaultdict(list)
        for line in header.decode().split("\n"):
            key, value = line.split("\t")
            fields[key].append(value)
        self.format, self.name, self.unit = (fields[key][0] for key in ("format", "name", "unit"))
        self.origin, self.spacing, self.direction, self.times = (
            [float(value) for value in fields[key]]
            for key in ("origin", "spacing", "direction", "times")
        )
        self.channel_count = int(fields["channels"][0])
        self.fingerprint = fields["fingerprint"][0]
        self.space = fields["space"][0]
        self.files, self.skipped = fields["files"], fields["skipped"]
        self.has_labels = fields["labels"] == ["1"]
        self.working_bytes = int(fields["working_bytes"][0])
        self.notes = " ".join(fields["notes"])
        shape = [int(length) for length in reversed(fields["dims"])]
        self.samples = np.frombuffer(data, fields["type"][0]).reshape(shape)


def read(path, **options):
    arguments = [f"{key}={value}" for key, value in options.items()]
    result = subprocess.run([PROGRAM, path, *arguments], capture_output=True, check=False)
    assert result.stderr == b"", "a library printed"
    if result.returncode > REFUSED:
        raise Refusal(result.stdout.decode(errors="replace"))
    assert result.returncode == 0
    return Volume(result.stdout)


def assert_same(actual, expected):
    assert actual.dtype == expected.dtype.newbyteorder("=")
    np.testing.assert_array_equal(actual, expected)


def assert_reads(path, expected, **options):
    """Checks the whole volume and a sampled part of it, and returns the first."""
    expected = expected.reshape((-1, *expected.shape[-2:]))
    volume = read(path, **options)
    assert_same(volume.samples, expected)
    z, y, x = (length // 3 for length in expected.shape)
    part = read(path, first=f"{x},{y},{z}", last=f"{2 * x},{2 * y},999", rate="2,3,2", **options)
    assert_same(part.samples, expected[z:1000:2, y : 2 * y + 1 : 3, x : 2 * x + 1 : 2])
    return volume


def assert_refused(path, *words, **options):
    with pytest.raises(Refusal) as refusal:
        read(path, **options)
    for word in (Path(path).name, *words):
        assert word in str(refusal.value)


def assert_truncations_refused(path):
    whole = path.read_bytes()
    for size in (6, 40, len(whole) // 3, len(whole) * 3 // 4):
        path.write_bytes(whole[:size])
        assert_refused(path)


def needs(*libraries):
    missing = set(libraries) - set(os.environ["ISOSLAB_LIBRARIES"].split(","))
    return pytest.mark.skipif(bool(missing), reason=f"built without {', '.join(missing)}")


@functools.cache
def noise(shape, dtype):
    values = np.random.default_rng(1).integers(0, 2**62, shape)
    return (values / 2**55 - 9 if np.dtype(dtype).kind == "f" else values).astype(dtype)
