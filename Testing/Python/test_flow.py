"""isoslab.flow() against a direct solver, and against published values for Berea sandstone.

The whole scan and all of its cubes take minutes on a CPU, so they need ISOSLAB_WHOLE_SCANS=1.
"""

import csv
import itertools
import math
import os
import zipfile
from pathlib import Path

import isoslab
import numpy as np
import pytest

ROCKS = Path(os.environ.get("ISOSLAB_DATA_DIR", ""), "rock")
whole_scans = pytest.mark.skipif(
    not os.environ.get("ISOSLAB_WHOLE_SCANS"), reason="needs ISOSLAB_WHOLE_SCANS=1"
)


@pytest.fixture(scope="module")
def berea():
    if not (ROCKS / "berea.zip").exists():
        pytest.skip("no rock/berea.zip in ISOSLAB_DATA_DIR")
    tifffile = pytest.importorskip("tifffile")
    with zipfile.ZipFile(ROCKS / "berea.zip") as archive, archive.open("berea.tif") as file:
        return tifffile.imread(file) == 0


def flow(pores, **options):
    return isoslab.flow(pores, pore="above", **options)


def sponge(shape=(9, 8, 7)):
    return np.random.default_rng(4).random(shape) < 0.75


def solve_directly(pores, spacing):
    """Along axis 0: the permeability, the formation factor, and the pressure and the velocity."""
    sparse = pytest.importorskip("scipy.sparse")
    linalg = pytest.importorskip("scipy.sparse.linalg")
    labels = pytest.importorskip("scipy.ndimage").label(pores)[0]
    through = np.isin(labels, np.intersect1d(labels[0], labels[-1])) & pores
    cells = {cell: number for number, cell in enumerate(map(tuple, np.argwhere(through)))}
    length = len(pores)

    def moved(index, axis, step):
        return tuple(i + step * (a == axis) for a, i in enumerate(index))

    # A face is named by its axis and by the voxel above it.
    faces = [(a, c) for c in cells for a in range(3) if moved(c, a, -1) in cells]
    faces += [(0, c) for c in cells if c[0] == 0]
    faces += [(0, moved(c, 0, 1)) for c in cells if c[0] == length - 1]
    faces = {face: number for number, face in enumerate(faces)}
    drag = sparse.lil_matrix((len(faces), len(faces)))
    gradient = sparse.lil_matrix((len(faces), len(cells)))
    volumes, push = np.ones(len(faces)), np.zeros(len(faces))
    for (axis, cell), row in faces.items():
        volumes[row] = 0.5 if axis == 0 and cell[0] in (0, length) else 1
        push[row] = (axis == 0 and cell[0] == 0) / spacing[0]
        for voxel, sign in ((cell, 1), (moved(cell, axis, -1), -1)):
            if voxel in cells:
                gradient[row, cells[voxel]] = sign / spacing[axis]
        for other, step in itertools.product(range(3), (-1, 1)):
            beside = moved(cell, other, step)
            if other == 0 and not 0 <= beside[0] < length + (axis == 0):
                continue
            weight = (1 if other == axis else volumes[row]) / spacing[other] ** 2
            if (axis, beside) in faces:
                drag[row, faces[axis, beside]] -= weight
            drag[row, row] += weight * (1 if other == axis or (axis, beside) in faces else 2)
    system = sparse.bmat([[drag, gradient], [gradient.T, None]], format="csc")
    solution = linalg.spsolve(system, np.concatenate([push, np.zeros(len(cells))]))
    weighted = sparse.diags(1 / volumes) @ gradient
    potential = linalg.spsolve((gradient.T @ weighted).tocsc(), weighted.T @ push)
    current = push @ (push / volumes - weighted @ potential)
    scale = (length * spacing[0]) ** 2 / pores.size
    pressure, velocity = np.zeros(pores.shape), np.zeros((*pores.shape, 3))
    pressure[through] = solution[len(faces) :]
    for (axis, cell), row in faces.items():
        for voxel in {cell, moved(cell, axis, -1)} & cells.keys():
            velocity[voxel][axis] += solution[row] / 2
    return push @ solution[: len(faces)] * scale, 1 / (current * scale), pressure, velocity


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2, 0.7, 1.1)])
@pytest.mark.parametrize("axis", range(3))
def test_a_direct_solver_agrees(spacing, axis):
    order = np.roll(range(3), -axis)
    k, factor, pressure, velocity = solve_directly(
        sponge().transpose(order), np.take(spacing, order)
    )
    found = flow(sponge(), spacing=spacing, axes=axis, tolerance=1e-5, fields=True)
    assert found.permeability[axis] == pytest.approx(k, rel=1e-5)
    assert found.formation_factor[axis] == pytest.approx(factor, rel=1e-5)
    np.testing.assert_allclose(found.pressure[axis].transpose(order), pressure, atol=1e-3)
    own = found.velocity[axis].transpose(*order, 3)[..., order]
    np.testing.assert_allclose(own, velocity, atol=1e-3 * velocity.max())
    assert math.isnan(found.permeability[axis - 1]) and found.velocity[axis - 1] is None


def test_the_tolerance_holds_for_wide_pores_behind_narrow_throats():
    pores = np.ones((286, 66), bool)
    pores[238:248, 3:17] = pores[238:248, 20:] = pores[:, 3] = False
    found, converged = (flow(pores, axes=0, tolerance=share) for share in (0.005, 1e-4))
    assert found.permeability[0] == pytest.approx(converged.permeability[0], rel=0.005)


def test_masks_of_one_value_have_the_trivial_answers():
    solid, fluid = (flow(np.full((3, 8, 8), value), axes=0) for value in (False, True))
    assert (solid.porosity, solid.permeability[0], solid.threshold) == (0, 0, 0.5)
    assert fluid.formation_factor[0] == pytest.approx(1)
    assert fluid.permeability[0] == pytest.approx(0.03721 * 8**2, rel=0.005)


def test_units_problems_and_volumes():
    plain = flow(sponge(), axes=[0, -1])
    assert plain.permeability_millidarcy is None and plain.velocity == (None,) * 3
    assert plain.diffusive_tortuosity[2] == plain.formation_factor[2] * sponge().mean()
    scan = isoslab.Volume(np.uint8(sponge()) * 200, spacing=3, unit="um")
    stokes = scan.flow("otsu", pore="above", only="stokes", fields=True)
    assert stokes.threshold == 100
    assert stokes.permeability[0] == pytest.approx(9 * plain.permeability[0])
    assert stokes.permeability_millidarcy[0] == pytest.approx(stokes.permeability[0] / 9.869233e-4)
    assert math.isnan(stokes.formation_factor[0]) and stokes.potential[0] is None
    conduction = scan.flow(pore="above", only="conduction", fields=True)
    assert conduction.formation_factor[2] == plain.formation_factor[2]
    assert conduction.potential[1].shape == scan.shape and conduction.pressure[1] is None


def test_a_plane_image_has_two_axes():
    slit = np.zeros((14, 5), bool)
    slit[2:12] = True
    found = flow(slit, spacing=(2, 3), fields=True, tolerance=1e-4)
    assert found.permeability == (0, pytest.approx(4 * (10**2 + 2) / 12 * slit.mean(), rel=1e-4))
    assert found.critical_diameter[1] == 10
    assert found.velocity[1].shape == (14, 5, 2)
    assert found.velocity[1][..., 1].mean() * 15 == pytest.approx(found.permeability[1], rel=1e-4)


def test_a_plug_that_was_cut_out_flows_along_its_axis_alone():
    _, y, x = np.indices((4, 22, 22))
    plug = np.where(np.hypot(y - 10.5, x - 10.5) < 10, 1, np.nan)
    found = flow(plug, level=0.5, fields=True)
    assert found.permeability[0] == pytest.approx(10**2 / 8, rel=0.05)
    assert np.isnan(found.permeability[1:]).all() and found.velocity[1:] == (None, None)
    with pytest.warns(RuntimeWarning, match="no end faces"):
        flow(plug, level=0.5, axes=1)


def test_bad_calls_are_refused():
    with pytest.raises(isoslab.NotConvergedError, match="did not converge"):
        flow(sponge(), max_iterations=2)
    with pytest.raises(isoslab.ArgumentError, match="pore="):
        isoslab.flow(sponge())
    for options in ({"axes": 3}, {"axes": []}, {"only": "x"}, {"refine": 0}, {"tolerance": 1}):
        with pytest.raises(isoslab.ArgumentError):
            flow(sponge(), **options)


def test_a_corner_of_berea_agrees_with_another_program(berea):
    corner = berea[:64, :64, :64]
    found = flow(corner)
    assert found.permeability == pytest.approx((0.02589, 0.02487, 0.01982), rel=0.005)
    assert found.formation_factor == pytest.approx((26.49, 29.23, 36.57), rel=0.001)
    refined = [flow(corner, axes=0, refine=n) for n in (2, 3)]
    assert [each.permeability[0] for each in refined] == pytest.approx(
        [0.02171, 0.02056], rel=0.005
    )
    corrected = [
        each.permeability[0] / (1 + each.permeability_bias[0]) for each in (found, *refined)
    ]
    assert max(corrected) / min(corrected) < 1.05


def cube_ratios(berea, count, axes):
    with open(ROCKS / "berea_128_permeability.csv", encoding="ascii") as file:
        rows = list(csv.DictReader(file))[:count]
    for row in rows:
        box = tuple(slice(int(row[name]), int(row[name]) + 128) for name in ("z0", "y0", "x0"))
        found = flow(berea[box], axes=axes, only="stokes")
        yield from (found.permeability[a] / float(row[f"k{'ZYX'[a]}_voxel2"]) for a in axes)


def test_a_cube_of_berea_has_its_published_permeability(berea):
    assert list(cube_ratios(berea, 1, [0])) == [pytest.approx(1, abs=0.2)]


@whole_scans
def test_all_cubes_of_berea_have_their_published_permeabilities(berea):
    ratios = np.array(list(cube_ratios(berea, None, [0, 1, 2])))
    print(f"{ratios.min():.3f} to {ratios.max():.3f}, and {np.median(ratios):.3f} at the median")
    assert len(ratios) == 54 and np.all(abs(ratios - 1) < 0.2), ratios
    assert np.median(ratios) == pytest.approx(1, abs=0.05)


@whole_scans
def test_berea_has_its_published_formation_factors(berea):
    found = flow(berea, spacing=5.345, unit="um")
    print(found)
    assert found.formation_factor == pytest.approx((25.22, 23.99, 23.12), rel=0.01)
    assert found.permeability_millidarcy[0] == pytest.approx(1428, rel=0.01)
