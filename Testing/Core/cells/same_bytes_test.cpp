// Every device, batch size, budget and thread count gives the bytes that `reference` gives.
#include "grids.h"

#include <cmath>
#include <thread>

namespace {

class CellBytes : public DeviceTest {
protected:
  // Whole, and then in batches.
  void expectReferenceBytes(isoslab_unstructured grid, const Options &options,
                            uint64_t batch = 97) {
    Mesh expected = referenceMesh(grid, options);
    ASSERT_GT(expected.triangleCount, 0U) << expected.error;
    EXPECT_TRUE(sameBytes(contour(context, grid, options), expected));
    grid.cells_per_batch = batch;
    Mesh batched = contour(context, grid, options);
    EXPECT_TRUE(sameBytes(batched, expected));
    EXPECT_GT(batched.report.slab_count, options.isovalue_count);
  }
};
FOR_DEVICES(CellBytes, "cpu", "cuda", "opencl");

Grid flaggedGrid(Kind kind, int length) {
  Grid grid = randomGrid(kind, length, 1);
  grid.pointFlags = randomFlags(grid.positions.size(), 2);
  grid.cellFlags = randomFlags(grid.types.size(), 3);
  grid.cellFlags[1] = grid.cellFlags[5] = grid.cellFlags[6] = ISOSLAB_CELL_DUPLICATE;
  grid.samples[4] = NAN;
  return grid;
}

// All have one point inside, so all uses fall into one bucket of the weld.
Grid fanOfTetrahedra(int count) {
  Grid grid;
  grid.addPoint({0, 0, 0}, 1);
  for (int i = 0; i < count + 2; i++)
    grid.addPoint({std::cos(i), std::sin(i), i / 100.0});
  for (int64_t i = 0; i < count; i++)
    grid.addCell(ISOSLAB_CELL_TETRAHEDRON,
                 {0, i * 7 % count + 1, i * 7 % count + 2, i * 7 % count + 3});
  return grid;
}

// Small, as it also runs in simulators and sanitizers.
TEST_P(CellBytes, WithEveryFeatureAtOnce) {
  for (Kind kind : {Kind::Tetrahedra, Kind::Hexahedra, Kind::Mixed}) {
    Input input(flaggedGrid(kind, 4),
                {ISOSLAB_FLOAT32, kind == Kind::Mixed ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32});
    input.withArrays().c.global_ids = input.counting.data();
    input.c.global_id_count = input.c.point_count;
    expectReferenceBytes(input.c, Options({30}, bothMethods[kind == Kind::Mixed]).withEverything(),
                         40);
  }
  for (Kind kind : otherKinds) {
    bool splits = kind == Kind::Prisms || kind == Kind::Biquadratic;
    Input input(flaggedGrid(kind, kind < Kind::Quadratic ? 4 : 2),
                {ISOSLAB_FLOAT32, splits ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32});
    input.withArrays().c.global_ids = input.counting.data();
    input.c.global_id_count = input.c.point_count;
    expectReferenceBytes(input.c, Options({30}, bothMethods[splits]).withEverything(), 5);
  }
  expectReferenceBytes(Input(fanOfTetrahedra(400)).c, Options({0.5}).withEverything());
}

TEST_P(CellBytes, ForEachKindOfCellAndMethod) {
  for (Kind kind : allKinds)
    for (isoslab_method method : bothMethods)
      for (isoslab_type indices : {ISOSLAB_INT32, ISOSLAB_INT64})
        expectReferenceBytes(
            Input(randomGrid(kind, 7, 1), {ISOSLAB_FLOAT32, ISOSLAB_FLOAT32, indices}).c,
            Options({70, 20.1}, method).withEverything());
}

TEST_P(CellBytes, ForPolyhedraPrismsAndQuadraticCells) {
  for (Kind kind : otherKinds)
    for (isoslab_method method : bothMethods) {
      bool splits = method == ISOSLAB_MARCHING_TETRAHEDRA;
      Input input(flaggedGrid(kind, 6), {splits ? ISOSLAB_UINT8 : ISOSLAB_FLOAT32, ISOSLAB_FLOAT32,
                                         splits ? ISOSLAB_INT32 : ISOSLAB_INT64, 1 + splits});
      Options options({70, 20.1}, method);
      expectReferenceBytes(input.withHandles().c, options.withEverything(), 20);
      Mesh expected = referenceMesh(input.c, options);
      EXPECT_TRUE(sameBytes(contour(context, input.withFaceStream().c, options), expected));
    }
}

TEST_P(CellBytes, ForTenThousandCellsAroundOnePoint) {
  for (int count : {171, 341, 342, 10000})
    expectReferenceBytes(Input(fanOfTetrahedra(count)).c, Options({0.5, 0.25}), count / 3);
}

TEST_P(CellBytes, ForEachTypeOfSampleAndPosition) {
  Grid grid = randomGrid(Kind::Mixed, 6, 2);
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; type++)
    for (isoslab_type positions : {ISOSLAB_FLOAT32, ISOSLAB_FLOAT64})
      expectReferenceBytes(
          Input(grid, {isoslab_type(type), positions, ISOSLAB_INT64, 1 + type % 3}).withArrays().c,
          Options({1000, 49.3, -1, 50}).withEverything(), 20);
}

TEST_P(CellBytes, ForEachChoiceOfOutputs) {
  Input input(flaggedGrid(Kind::Mixed, 8));
  for (int choice = 0; choice < 16; choice++) {
    Options options({50});
    options.normals = choice & 1 ? ISOSLAB_NORMALS_NONE : ISOSLAB_NORMALS_FACES;
    options.with_gradients = choice & 2;
    options.wide_indices = options.with_offsets = choice & 4;
    options.precision = choice & 8 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    expectReferenceBytes(input.c, options);
  }
}

TEST_P(CellBytes, ForBatchesOfOneCell) {
  expectReferenceBytes(Input(flaggedGrid(Kind::Mixed, 4)).c, Options({50}).withEverything(), 1);
}

TEST_P(CellBytes, ForAnyNumberOfThreadsOnALargerGrid) {
  Input input(flaggedGrid(Kind::Tetrahedra, 42));
  Options options({93});
  Mesh expected = referenceMesh(input.withArrays().c, options.withEverything());
  ASSERT_GT(expected.triangleCount, 100000U);
  for (int threads : {1, 2, 7}) {
    isoslab_set_threads(context, threads);
    EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected)) << threads;
  }
}

// From the second call on, the CPU passes over cells by the bounds that it has kept.
TEST_P(CellBytes, WhenALargerGridComesAgain) {
  for (const Kind kind : {Kind::Tetrahedra, Kind::Mixed}) {
    Grid grid = kind == Kind::Mixed ? flaggedGrid(kind, 36) : randomGrid(kind, 23, 1);
    ASSERT_GE(grid.types.size(), 1U << 16);
    for (size_t i = 0; i < grid.positions.size(); i++)
      grid.samples[i] = std::floor(grid.positions[i][2] + grid.positions[i][1] / 4);
    Input input(grid);
    input.c.handle = isoslab_new_handle();
    input.c.samples_handle = isoslab_new_handle();
    for (const int byPlane : {0, 1}) {
      for (const double isovalue : {3.5, 7.0, 12.0}) {
        Options options({isovalue});
        options.by_plane = byPlane;
        options.plane_normal[0] = 7 - isovalue;
        options.plane_normal[2] = 2;
        const Mesh expected = referenceMesh(input.c, options);
        ASSERT_GT(expected.triangleCount, 100U) << expected.error;
        EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected)) << isovalue;
      }
    }
  }
}

// The scans and masks work in tiles, and a full last tile is a case of its own.
TEST_P(CellBytes, ForCountsAroundPowersOfTwo) {
  for (int count : {31, 32, 1023, 1024, 1025, 2047, 2048, 2049, 65536}) {
    Grid grid = unitTetrahedron({1, 0, 0, 0});
    while (int(grid.positions.size()) < count)
      grid.addPoint({1, 1, double(grid.positions.size())});
    for (int64_t i = 1; i < count; i++) // all share one point, and so one bucket
      grid.addCell(ISOSLAB_CELL_TETRAHEDRON,
                   {i % 4096 < 64 || count < 4096 ? 0 : 3, 1, 2, 3 + i * 7 % (count - 3)});
    expectReferenceBytes(Input(grid).c, Options({0.5}), 30);
  }
}

TEST_P(CellBytes, WithoutOffsetsOrTypes) {
  for (Kind kind : {Kind::Tetrahedra, Kind::Wedges}) {
    Input input(randomGrid(kind, 5, 3));
    Mesh expected = referenceMesh(input.c, Options({50}));
    input.c.cell_type = input.types[0];
    input.c.cell_types = nullptr;
    EXPECT_TRUE(sameBytes(contour(context, input.c, Options({50})), expected));
    input.c.offsets = nullptr;
    EXPECT_TRUE(sameBytes(contour(context, input.c, Options({50})), expected));
  }
}

TEST_P(CellBytes, WhereTheCellsUsePartOfTheConnectivity) {
  Grid grid = randomGrid(Kind::Tetrahedra, 5, 4);
  Mesh expected = referenceMesh(Input(grid).c, Options({50}));
  grid.connectivity.push_back(-1);
  EXPECT_TRUE(sameBytes(contour(context, Input(grid).c, Options({50})), expected));
  grid.connectivity.insert(grid.connectivity.begin(), 1 << 30);
  for (int64_t &offset : grid.offsets)
    offset++;
  EXPECT_TRUE(sameBytes(contour(context, Input(grid).c, Options({50})), expected));
}

TEST_P(CellBytes, OnAListOfDevices) {
  Input input(flaggedGrid(Kind::Mixed, 9));
  Options options({50, 20});
  Mesh expected = referenceMesh(input.withArrays().c, options.withEverything());
  for (const std::string &list :
       {GetParam() + "," + GetParam(), GetParam() + ",reference,cpu", "reference," + GetParam()}) {
    Context several(list);
    for (uint64_t batch : {0, 50}) {
      input.c.cells_per_batch = batch;
      Mesh mesh = contour(several, input.c, options);
      EXPECT_TRUE(sameBytes(mesh, expected)) << list;
      EXPECT_EQ(mesh.device.find(',') != std::string::npos, batch > 0) << mesh.device;
    }
  }
}

TEST_P(CellBytes, ThroughAWriteFunction) {
  Input input(flaggedGrid(Kind::Mixed, 9));
  input.withArrays();
  isoslab_set_host_budget(context, MiB);
  for (uint64_t batch : {0, 200}) {
    input.c.cells_per_batch = batch;
    Options options({50, 1000, 20});
    options.with_gradients = options.with_scalars = 1;
    Receiver receiver(input.c, options);
    Mesh counts = contour(context, input.c, options);
    ASSERT_EQ(counts.status, ISOSLAB_OK) << counts.error;
    EXPECT_EQ(counts.triangleCount,
              receiver.surfaces[0].triangleCount + receiver.surfaces[2].triangleCount);
    EXPECT_GT(receiver.pieceCount, 4U);
    for (size_t surface : {0, 2}) {
      Options one({options.values[surface]});
      one.with_gradients = one.with_scalars = 1;
      EXPECT_TRUE(sameBytes(receiver.surfaces[surface], referenceMesh(input.c, one)));
    }
  }
}

TEST_P(CellBytes, FromTwoContextsAtOnce) {
  Input input(randomGrid(Kind::Mixed, 10, 5));
  Context other(GetParam());
  Mesh second;
  std::thread thread([&] { second = contour(other, input.c, Options({50})); });
  Mesh first = contour(context, input.c, Options({50}));
  thread.join();
  EXPECT_TRUE(isClosed(first));
  EXPECT_TRUE(sameBytes(second, first));
}

} // namespace
