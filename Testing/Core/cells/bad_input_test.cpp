// Unstructured grids that are wrong, empty, or have cells that Isoslab does not contour.
#include "grids.h"

namespace {

class BadCells : public DeviceTest {
protected:
  // In both index widths, whole and in batches, and with a good grid resident before and after.
  void expectRefusal(const Grid &bad, const std::string &words) {
    Input good(randomGrid(Kind::Mixed, 3, 1));
    Mesh expected = referenceMesh(good.withHandles().c, Options({50}));
    for (isoslab_type indices : {ISOSLAB_INT32, ISOSLAB_INT64}) {
      Input input(bad, {ISOSLAB_FLOAT32, ISOSLAB_FLOAT32, indices});
      input.withHandles();
      for (uint64_t batch : {0, 0, 10}) {
        input.c.cells_per_batch = batch;
        EXPECT_TRUE(
            failsWith(contour(context, input.c, Options({50})), ISOSLAB_ERROR_ARGUMENT, words));
      }
      EXPECT_TRUE(sameBytes(contour(context, good.c, Options({50})), expected));
    }
  }
};
FOR_ALL_DEVICES(BadCells);

TEST_P(BadCells, APointIdOutOfRangeNamesTheFirstCellThatHasOne) {
  for (Kind kind : {Kind::Tetrahedra, Kind::Hexahedra, Kind::Mixed}) {
    Grid grid = randomGrid(kind, 4, 1);
    size_t last = grid.types.size() - 1;
    grid.connectivity.back() = int64_t(grid.positions.size());
    expectRefusal(grid, "cell " + std::to_string(last) + " has point id " +
                            std::to_string(grid.positions.size()));
    grid.connectivity[grid.offsets[33] + 2] = -1;
    expectRefusal(grid, "cell 33 has point id -1,");
  }
}

TEST_P(BadCells, AnIdIsNotTakenForItsLow32Bits) {
  Grid grid = unitTetrahedron({1, 0, 0, 0});
  grid.connectivity[1] += int64_t(1) << 32;
  EXPECT_TRUE(failsWith(contour(context, Input(grid).c, Options({0.5})), ISOSLAB_ERROR_ARGUMENT,
                        "cell 0 has point id 4294967297"));
}

TEST_P(BadCells, CellsWithoutAnyPoints) {
  Grid grid;
  grid.addCell(ISOSLAB_CELL_TETRAHEDRON, {0, 0, 0, 0});
  expectRefusal(grid, "cell 0 has point id 0, and the grid has 0 points");
}

TEST_P(BadCells, TheWrongNumberOfPoints) {
  Grid grid = randomGrid(Kind::Tetrahedra, 3, 2);
  grid.types[40] = ISOSLAB_CELL_HEXAHEDRON;
  expectRefusal(grid, "cell 40 is a hexahedron with 4 points; it must have 8");
  grid.offsets[8]++;
  expectRefusal(grid, "cell 7 is a tetrahedron with 5 points; it must have 4");
}

TEST_P(BadCells, QuadraticCellsWithALinearTypeAreContouredByTheirCorners) {
  Grid linear = randomGrid(Kind::Mixed, 5, 2), quadratic = linear;
  quadratic.types = {};
  quadratic.connectivity = {};
  quadratic.offsets = {0};
  for (size_t index = 0; index < linear.types.size(); index++) {
    Ids ids = linear.cell(index);
    ids.resize(std::array{10, 8, 20, 15, 13}.at(linear.types[index] - ISOSLAB_CELL_TETRAHEDRON));
    quadratic.addCell(linear.types[index], ids);
  }
  EXPECT_TRUE(sameBytes(contour(context, Input(quadratic).c, Options({50})),
                        referenceMesh(Input(linear).c, Options({50}))));
}

TEST_P(BadCells, OffsetsOutsideTheConnectivity) {
  Grid grid = randomGrid(Kind::Tetrahedra, 3, 3);
  grid.connectivity.pop_back();
  expectRefusal(grid, "cell 161 has offsets 644 and 648");
  grid.offsets[5] = 3;
  expectRefusal(grid, "cell 4 has offsets 16 and 3");
  grid.offsets[0] = -4;
  expectRefusal(grid, "cell 0 has offsets -4 and 4");
}

TEST_P(BadCells, OtherTypesAreAnErrorOrAreSkippedAndCounted) {
  Grid grid = randomGrid(Kind::Tetrahedra, 4, 4);
  Mesh expected = referenceMesh(Input(grid).c, Options({50}));
  grid.addCell(0, {});
  grid.addCell(5, {0, 1, 2});
  grid.addCell(255, {-7, 1 << 30});
  expectRefusal(grid, "cell 385 has type 5");
  Input input(grid);
  input.withHandles().c.skip_other_cells = 1;
  for (int call = 0; call < 2; call++) {
    Mesh mesh = contour(context, input.c, Options({50}));
    EXPECT_TRUE(sameBytes(mesh, expected));
    EXPECT_EQ(mesh.report.skipped_cell_count, 2U);
  }
  EXPECT_EQ(contour(context, input.c, Options({})).report.skipped_cell_count, 2U);
  input.c.skip_other_cells = 0;
  EXPECT_EQ(contour(context, input.c, Options({50})).status, ISOSLAB_ERROR_ARGUMENT);
}

TEST_P(BadCells, AResidentGridIsCheckedAgainWhenItsSizesChange) {
  Input input(randomGrid(Kind::Mixed, 4, 5));
  ASSERT_TRUE(isClosed(contour(context, input.withHandles().c, Options({50}))));
  input.c.sample_count = --input.c.point_count;
  EXPECT_TRUE(
      failsWith(contour(context, input.c, Options({50})), ISOSLAB_ERROR_ARGUMENT, "has point id"));
}

TEST_P(BadCells, NothingToContourGivesAnEmptyMesh) {
  Grid surface = unitTetrahedron({1, 0, 0, 0}), ghost = surface, points = surface;
  surface.types[0] = 9;
  ghost.cellFlags = {ISOSLAB_CELL_DUPLICATE};
  points.types.clear();
  for (const Grid &grid : {Grid(), surface, ghost, points, unitTetrahedron({1, 1, 1, 1})}) {
    Input input(grid);
    input.c.skip_other_cells = 1;
    Mesh mesh = contour(context, input.c, Options({0.5}).withEverything());
    EXPECT_EQ(mesh.status, ISOSLAB_OK) << mesh.error;
    EXPECT_EQ(mesh.pointCount + mesh.triangleCount, 0U);
  }
}

TEST(BadGrid, EachWrongMemberIsNamed) {
  using Change = void (*)(Input &);
  const std::pair<Change, const char *> cases[] = {
      {[](Input &in) { in.c.sample_count--; }, "the samples: the length is 3 and must be 4"},
      {[](Input &in) { in.c.offset_count++; }, "the offsets: the length is 3 and must be 2"},
      {[](Input &in) { in.c.cell_type_count = 0; }, "the cell types: the length is 0"},
      {[](Input &in) { in.c.point_flags = in.types.data(); }, "the point flags: the length is 0"},
      {[](Input &in) { in.c.global_ids = in.counting.data(); }, "the global ids: the length is 0"},
      {[](Input &in) { in.c.cell_flags = in.types.data(); }, "the cell flags: the length is 0"},
      {[](Input &in) { in.arrays[1].tuple_count = 5; },
       "point array 1: the length is 5 and must be 4"},
      {[](Input &in) { in.arrays[2].tuple_count = 0; },
       "cell array 0: the length is 0 and must be 1"},
      {[](Input &in) { in.c.positions = nullptr; }, "the positions: the address is NULL"},
      {[](Input &in) { in.c.samples = nullptr; }, "the samples: the address is NULL"},
      {[](Input &in) { in.c.connectivity = nullptr; }, "the connectivity: the address is NULL"},
      {[](Input &in) {
         in.c.offsets = in.c.cell_types = nullptr, in.c.cell_count = 3, in.c.cell_type = 7;
       },
       "the offsets are NULL"},
      {[](Input &in) { in.c.offsets = in.offsets.data() + 1; }, "not aligned"},
      {[](Input &in) { in.c.position_type = ISOSLAB_INT32; }, "positions must be"},
      {[](Input &in) { in.c.index_type = ISOSLAB_UINT16; }, "int32 or int64"},
      {[](Input &in) { in.c.component = 1; }, "there is no component 1"},
      {[](Input &in) { in.c.struct_size = 8; }, "grid"},
      {[](Input &in) {
         in.c.offsets = in.c.cell_types = nullptr;
         in.c.cell_type = ISOSLAB_CELL_WEDGE;
       },
       "the connectivity: the length is 4 and must be 6"}};
  Context context("auto");
  for (auto [change, words] : cases) {
    Input input(unitTetrahedron({1, 0, 0, 0}));
    change(input.withArrays());
    EXPECT_TRUE(failsWith(contour(context, input.c, Options({0.5})), ISOSLAB_ERROR_ARGUMENT, words))
        << words;
  }
}

TEST(BadGrid, SizesBeyondTheLimitsAndNullArguments) {
  Context context("auto");
  Options options({0.5});
  for (auto count : {&isoslab_unstructured::point_count, &isoslab_unstructured::cell_count,
                     &isoslab_unstructured::connectivity_count}) {
    isoslab_unstructured grid = isoslab_unstructured_defaults();
    grid.*count = UINT64_MAX / 2;
    EXPECT_TRUE(failsWith(contour(context, grid, options), ISOSLAB_ERROR_LIMIT, "the limits are"));
  }
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  isoslab_mesh *mesh = nullptr;
  EXPECT_EQ(isoslab_contour_unstructured(nullptr, &grid, &options, &mesh), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour_unstructured(context, nullptr, &options, &mesh),
            ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour_unstructured(context, &grid, nullptr, &mesh), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour_unstructured(context, &grid, &options, nullptr),
            ISOSLAB_ERROR_ARGUMENT);
}

} // namespace
