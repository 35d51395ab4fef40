// Polyhedra, prisms and quadratic cells, on every device.
#include "grids.h"

#include <cmath>
#include <utility>

namespace {

class OtherCells : public DeviceTest {};
FOR_ALL_DEVICES(OtherCells);

constexpr Format doubles = {ISOSLAB_FLOAT64, ISOSLAB_FLOAT64};

// One polyhedron of height 1.
Grid prismOver(const std::vector<std::array<double, 2>> &outline) {
  Grid grid;
  Ids ids;
  for (double z : {0, 1})
    for (auto [x, y] : outline)
      ids.push_back(grid.addPoint({x, y, z}, z));
  grid.addPolyhedron(prismFaces(ids));
  return grid;
}

Grid unitCube() {
  return prismOver({{0, 0}, {1, 0}, {1, 1}, {0, 1}});
}

// Closed, but for a few edges with two triangles each way, where two cells share several faces.
void expectBalanced(const Mesh &mesh) {
  std::map<std::pair<int64_t, int64_t>, int> uses;
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++)
    uses[{mesh.id(i / 3, int(i % 3)), mesh.id(i / 3, int((i + 1) % 3))}]++;
  for (auto [edge, count] : uses)
    ASSERT_EQ(count, (uses[{edge.second, edge.first}]));
  EXPECT_GT(double(uses.size()), 0.97 * 3 * double(mesh.triangleCount));
}

TEST_P(OtherCells, HexahedraGiveTheSamePointsAsPolyhedra) {
  Grid linear = randomGrid(Kind::Hexahedra, 12, 1), grid = linear;
  for (size_t cell = 0; cell < grid.types.size(); cell++)
    if (cell % 5) {
      grid.types[cell] = ISOSLAB_CELL_POLYHEDRON;
      grid.faces[cell] = prismFaces(grid.cell(cell));
    }
  Mesh mesh = contour(context, Input(grid).c, Options({50}));
  Mesh expected = referenceMesh(Input(linear).c, Options({50}));
  EXPECT_TRUE(isClosed(mesh));
  EXPECT_EQ(mesh.triangleCount, expected.triangleCount);
  EXPECT_TRUE(mesh.points == expected.points);
}

TEST_P(OtherCells, RandomGridsGiveClosedSurfacesThatFaceOutwards) {
  for (Kind kind : otherKinds)
    for (unsigned seed = 0; seed < 3; seed++) {
      Input input(randomGrid(kind, kind < Kind::Quadratic ? 8 : 4, seed));
      for (isoslab_method method : bothMethods) {
        SCOPED_TRACE(testing::Message() << int(kind) << " " << seed << " " << method);
        Mesh mesh = contour(context, input.c, Options({25 * seed + 24.0}, method).withEverything());
        ASSERT_GT(mesh.triangleCount, 500U);
        EXPECT_TRUE(kind < Kind::Quadratic ? isSound(mesh) : isClosed(mesh));
        expectBalanced(mesh);
        EXPECT_GT(mesh.enclosedVolume(), 0);
      }
    }
}

TEST_P(OtherCells, ALinearFieldGivesItsPlaneOnceWithItsGradient) {
  for (const Vector &slope : {Vector{0.25, -0.5, 3}, Vector{-3, 1.125, 0.25}})
    for (Kind kind : otherKinds) {
      SCOPED_TRACE(testing::Message() << int(kind) << " " << slope[0]);
      Grid grid = randomGrid(kind, 6, 1);
      grid.withField([&](const Vector &p) { return dot(p - Vector{3, 3, 3}, slope); });
      Mesh mesh = contour(context, Input(grid, doubles).c, Options({0.013}).withEverything());
      ASSERT_TRUE(isSound(mesh));
      double steepness = std::sqrt(dot(slope, slope)), area = 0;
      for (size_t t = 0; t < mesh.triangleCount; t++)
        area -= dot(mesh.areaVector(t), slope) / steepness;
      EXPECT_NEAR(area, 36 * steepness / 3, 1e-9);
      // Only a warped face may fold its part of the plane.
      EXPECT_NEAR(mesh.area(), area, kind == Kind::Prisms ? 1e-9 : 0.02);
      for (size_t i = 0; i < 3 * mesh.pointCount; i++)
        ASSERT_NEAR(valueAt(mesh.gradients.data(), ISOSLAB_FLOAT32, i), slope[i % 3], 1e-5);
    }
}

TEST_P(OtherCells, ALongConcaveLoopIsCoveredOnce) {
  constexpr int teeth = 150;
  std::vector<std::array<double, 2>> comb = {{2 * teeth - 1, -1}, {0, -1}};
  for (double x = 0; x < 2 * teeth; x += 2)
    comb.insert(comb.end(), {{x, 0}, {x, 9}, {x + 1, 9}, {x + 1, 0}});
  Grid grid = prismOver(comb);
  Input across(grid);
  for (uint64_t batch : {0, 1}) {
    across.c.cells_per_batch = batch;
    Mesh mesh = contour(context, across.c, Options({0.25}));
    ASSERT_EQ(mesh.triangleCount, comb.size() - 2);
    EXPECT_NEAR(mesh.area(), 9 * teeth + 2 * teeth - 1, 1e-9);
    for (size_t t = 0; t < mesh.triangleCount; t++)
      ASSERT_LT(mesh.areaVector(t)[2], 0);
  }
  // Through the teeth, whether they are inside or outside.
  for (double sign : {1, -1}) {
    grid.withField([&](const Vector &p) { return sign * (p[1] - 4); });
    EXPECT_NEAR(contour(context, Input(grid).c, Options({0})).area(), teeth, 1e-6) << sign;
  }
}

TEST_P(OtherCells, HangingNodesNeedNotBeInTheFacesThatTheyHangOn) {
  Grid listed = prismOver({{0, 0}, {0.25, 0}, {0.5, 0}, {1, 0}, {1, 1}, {0, 1}});
  Grid unlisted = listed.withField([](const Vector &p) { return p[0] + p[2] / 8; });
  unlisted.faces[0][0] = {5, 4, 3, 0};
  unlisted.faces[0][1] = {6, 9, 10, 11};
  Mesh expected = referenceMesh(Input(listed).c, Options({0.3}));
  EXPECT_NEAR(expected.area(), std::hypot(1, 0.125), 1e-6);
  EXPECT_TRUE(sameBytes(contour(context, Input(unlisted).c, Options({0.3})), expected));
}

TEST_P(OtherCells, AFaceMayRepeatAPoint) {
  Grid grid = unitCube();
  Mesh expected = referenceMesh(Input(grid).c, Options({0.5}));
  grid.faces[0][2] = {0, 1, 1, 5, 4, 0};
  grid.faces[0].push_back({1, 2, 2});
  EXPECT_EQ(expected.triangleCount, 2U);
  EXPECT_TRUE(sameBytes(contour(context, Input(grid).c, Options({0.5})), expected));
}

TEST_P(OtherCells, QuadraticTetrahedraAloneNeedNoOffsetsOrTypes) {
  Grid mixed = randomGrid(Kind::Quadratic, 5, 1), grid = mixed;
  grid.types = {};
  grid.connectivity = {};
  grid.offsets = {0};
  mixed.cellFlags.assign(mixed.types.size(), ISOSLAB_CELL_HIDDEN);
  for (size_t cell = 0; cell < mixed.types.size(); cell++)
    if (mixed.types[cell] == ISOSLAB_CELL_QUADRATIC_TETRAHEDRON) {
      grid.addCell(mixed.types[cell], mixed.cell(cell));
      mixed.cellFlags[cell] = 0;
    }
  Mesh expected = referenceMesh(Input(mixed).c, Options({50}));
  ASSERT_GT(expected.triangleCount, 500U);
  Input input(grid);
  input.c.offsets = input.c.cell_types = nullptr;
  input.c.cell_type = ISOSLAB_CELL_QUADRATIC_TETRAHEDRON;
  for (uint64_t batch : {0, 30}) {
    input.c.cells_per_batch = batch;
    EXPECT_TRUE(sameBytes(contour(context, input.c, Options({50})), expected));
  }
}

TEST_P(OtherCells, ASmallDeviceBudgetGivesTheSameBytes) {
  for (Kind kind : {Kind::Polyhedra, Kind::Quadratic}) {
    Input input(randomGrid(kind, kind == Kind::Polyhedra ? 14 : 8, 1));
    isoslab_set_device_budget(context, MiB);
    Mesh mesh = contour(context, input.c, Options({50}));
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(input.c, Options({50}))));
    EXPECT_LE(mesh.report.peak_device_bytes, MiB);
  }
}

TEST_P(OtherCells, ARefusalStatesTheSmallestHostBudget) {
  for (Kind kind : otherKinds)
    for (int isSlice : {0, 1}) {
      Input input(randomGrid(kind, 6, 1));
      input.c.cells_per_batch = 1000;
      Options options({isSlice ? 3.3 : 50});
      options.by_plane = isSlice;
      options.plane_normal[0] = 0.25;
      options.plane_normal[2] = 1;
      Receiver receiver(input.c, options);
      isoslab_set_host_budget(context, 1);
      uint64_t needed = contour(context, input.c, options).report.needed_host_bytes;
      isoslab_set_host_budget(context, needed - 1);
      EXPECT_EQ(contour(context, input.c, options).report.needed_host_bytes, needed);
      isoslab_set_host_budget(context, needed);
      EXPECT_GT(contour(context, input.c, options).triangleCount, 50U);
    }
}

TEST_P(OtherCells, BadFacesAreNamedWhetherOrNotTheCellIsCrossed) {
  using Faces = std::vector<Ids>;
  const std::pair<void (*)(Faces &), const char *> cases[] = {
      {[](Faces &f) { f[3][1] = 9; }, "cell 0 has point id 9, and the grid has 9 points"},
      {[](Faces &f) { f[3][1] = -1; }, "cell 0 has point id -1"},
      {[](Faces &f) { f[3][1] = 8; }, "point 8, which is not among its points"},
      {[](Faces &f) { f[3].resize(2); }, "cell 0 is a polyhedron with a face of 2 points"},
      {[](Faces &f) { f.pop_back(); }, "whose faces do not close"},
      {[](Faces &f) { f.push_back(f[0]); }, "whose faces do not close"},
      // The projective plane.
      {[](Faces &f) {
         f = {{0, 1, 2, 3}, {0, 1, 3, 2}, {0, 2, 1, 3}};
       },
       "wound the same way"}};
  for (auto [change, words] : cases) {
    Grid grid = unitCube();
    grid.addPoint({2, 2, 2});
    change(grid.faces[0]);
    Input input(grid);
    EXPECT_TRUE(
        failsWith(contour(context, input.c, Options({0.5})), ISOSLAB_ERROR_ARGUMENT, words));
    EXPECT_TRUE(failsWith(contour(context, input.withFaceStream().c, Options({7})),
                          ISOSLAB_ERROR_ARGUMENT, words));
  }
}

TEST_P(OtherCells, NoValueInAFaceListIsTrusted) {
  Input input(unitCube());
  auto spoilEach = [&](void *values, size_t count) {
    for (size_t i = 0; i < count; i++)
      for (int64_t bad : {int64_t(-2), int64_t(40), int64_t(1) << 32, INT64_MAX, INT64_MIN}) {
        int64_t &value = static_cast<int64_t *>(values)[i], good = std::exchange(value, bad);
        EXPECT_TRUE(
            failsWith(contour(context, input.c, Options({0.5})), ISOSLAB_ERROR_ARGUMENT, "cell 0"))
            << i << " " << bad;
        value = good;
      }
  };
  for (Bytes *list : {&input.faceIds, &input.faceOffsets, &input.cellFaceIds,
                      &input.cellFaceOffsets, &input.connectivity})
    spoilEach(list->data(), list->size() / sizeof(int64_t));
  input.withFaceStream();
  for (Ids *list : {&input.faceStream, &input.faceLocations})
    spoilEach(list->data(), list->size());
  EXPECT_EQ(contour(context, input.c, Options({0.5})).triangleCount, 2U);
  input.c.face_stream = nullptr;
  EXPECT_TRUE(
      failsWith(contour(context, input.c, Options({0.5})), ISOSLAB_ERROR_ARGUMENT, "with 0 faces"));
}

TEST_P(OtherCells, FacesThatGoBadUnderAHandleAreNotTrustedEither) {
  Input input(unitCube());
  input.withHandles().withFaceStream().c.cells_per_batch = 1;
  ASSERT_EQ(contour(context, input.c, Options({0.5})).triangleCount, 2U);
  input.faceStream[2] = 1000;
  for (uint64_t batch : {1, 0}) {
    input.c.cells_per_batch = batch;
    Mesh mesh = contour(context, input.c, Options({0.5}));
    EXPECT_EQ(mesh.status, ISOSLAB_ERROR_ARGUMENT);
    EXPECT_NE(mesh.error.find("point id 1000"), std::string::npos) << mesh.error;
  }
}

TEST_P(OtherCells, APolyhedronMayHave16384PointsOnItsFaces) {
  for (int sides : {2730, 2731}) {
    std::vector<std::array<double, 2>> circle(sides);
    for (int i = 0; i < sides; i++)
      circle[i] = {std::cos(2 * M_PI * i / sides), std::sin(2 * M_PI * i / sides)};
    Mesh mesh = contour(context, Input(prismOver(circle), doubles).c, Options({0.5}));
    if (sides == 2730)
      EXPECT_NEAR(mesh.area(), M_PI, 1e-5) << mesh.error;
    else
      EXPECT_TRUE(failsWith(mesh, ISOSLAB_ERROR_LIMIT, "limit of 16384"));
  }
}

} // namespace
