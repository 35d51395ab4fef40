"""Python's signatures, and the defaults of the C structs."""

import inspect

import declaration as d
import isoslab
import pytest
from isoslab import _bindings as c
from isoslab._context import Settings


def keywords(options):
    return {option.keyword: option for option in options if option.keyword}


@pytest.mark.parametrize(
    ("function", "options", "others"),
    [
        (isoslab.contour, d.CONTOUR, "volume settings"),
        (isoslab.Mesh.picture, d.PICTURE, "self settings"),
        (isoslab.simplify, d.SIMPLIFY, "mesh settings"),
        (isoslab.Preparation, d.PREPARATION, ""),
        (isoslab.measure, d.MEASURE + d.PORE_SIZES, "volume level spacing prepare settings"),
        (isoslab.flow, d.FLOW + d.FLOW_UNIT, "volume level spacing prepare settings"),
        (isoslab.distance, d.DISTANCE, "volume spacing signed measure_to settings"),
        (isoslab.save_volume, d.SAVING, "volume path prepare spacing origin settings"),
        (isoslab.resolve_depths, d.WIRE_SCAN, "scan geometry start end settings"),
    ],
)
def test_signatures_have_the_declared_names_defaults_and_choices(function, options, others):
    parameters = inspect.signature(function).parameters
    assert set(parameters) == {*keywords(options), *others.split()}
    for name, option in keywords(options).items():
        default, annotation = parameters[name].default, parameters[name].annotation
        if option.choices:
            assert default == option.default_choice().in_python(), name
        else:
            assert default == option.default or (default is None and option.meaning), name
        for choice in option.choices:
            assert repr(choice.in_python()) in annotation.replace('"', "'"), name


def test_settings_are_the_declared_ones():
    assert set(Settings.__annotations__) == set(keywords(d.DEVICES))


@pytest.mark.parametrize(
    ("struct", "options"),
    [(c.ContourOptions, d.CONTOUR), (c.Preparation, d.PREPARATION), (c.DistanceOptions, d.FIELD)],
)
def test_a_flag_that_is_left_out_has_its_declared_default(struct, options):
    """The command starts from the defaults of the C struct, where a connectivity of 0 is 6."""
    for option in options:
        if option.flag and option.member and option.member != "connectivity":
            assert getattr(struct(), option.member) == option.default, option.member
