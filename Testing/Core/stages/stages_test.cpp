// Meshes that pass through stages of the tests' own.
#include "../cells/grids.h"
#include "../cuda_memory.h"
#include "../ranges.h"
#include "../streams.h"
#include "isoslab_pipeline.h"
#include "own_stages.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace {

// The arrays of a part with float points.
struct Part : shown_part {
  template <class T> T *array(int index) const {
    return reinterpret_cast<T *>(memory + layout.starts[index]);
  }
  uint32_t *corners(size_t triangle) const {
    return array<uint32_t>(ISOSLAB_PART_TRIANGLES) + 3 * triangle;
  }
  uint32_t &mark(size_t point) const { return array<uint32_t>(ISOSLAB_PART_MARKS)[point]; }
  Vector vector(int index, size_t point) const {
    const float *at = array<float>(index) + 3 * point;
    return {at[0], at[1], at[2]};
  }
  Vector point(size_t index) const { return vector(ISOSLAB_PART_POINTS, index); }
};

// While it lives, all meshes pass through this function.
struct OwnStage {
  OwnStage(std::function<void(const Part &)> body, bool mayDrop) {
    look = std::move(body);
    use_own_stage([](const shown_part *part) { return look(Part{*part}), ISOSLAB_OK; }, mayDrop);
  }
  ~OwnStage() { use_own_stage(nullptr, false); }
  static inline std::function<void(const Part &)> look;
};

// Noise with holes of NaN, and with each sample's and each cell's index as other arrays.
struct Noise {
  explicit Noise(Dims dims, bool hasHoles = true)
      : volume(randomVolume(dims, ISOSLAB_FLOAT32, 7)), indices(volume.sampleCount()) {
    for (size_t i = 5; hasHoles && i < indices.size(); i += 97)
      volume.as<float>()[i] = NAN;
    std::iota(indices.begin(), indices.end(), 0);
    array = arrayOf(indices.data(), ISOSLAB_FLOAT64);
    volume.c.point_arrays = volume.c.cell_arrays = &array;
    volume.c.point_array_count = volume.c.cell_array_count = 1;
  }

  Volume volume;
  std::vector<double> indices;
  isoslab_array array;
};

// The points on an edge that only one triangle has.
std::set<int64_t> openPoints(const Mesh &mesh) {
  std::map<std::pair<int64_t, int64_t>, int> uses;
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++)
    uses[std::minmax({mesh.id(i / 3, i % 3), mesh.id(i / 3, (i + 1) % 3)})]++;
  std::set<int64_t> open;
  for (const auto &[edge, count] : uses)
    if (count == 1)
      open.insert({edge.first, edge.second});
  return open;
}

template <class T> void keepRows(std::vector<T> &rows, const std::vector<bool> &isKept) {
  const size_t size = rows.size() / isKept.size();
  std::vector<T> kept;
  for (size_t i = 0; i < rows.size(); i++)
    if (isKept[i / size])
      kept.push_back(rows[i]);
  rows = kept;
}

// A mesh of Noise without some points and triangles, and without those points' triangles.
Mesh without(Mesh mesh, const std::vector<bool> &keepsPoint, std::vector<bool> keepsTriangle) {
  std::vector<int32_t> numbers(mesh.pointCount);
  std::exclusive_scan(keepsPoint.begin(), keepsPoint.end(), numbers.begin(), 0);
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    const int64_t id = mesh.id(i / 3, i % 3);
    keepsTriangle[i / 3] = keepsTriangle[i / 3] && keepsPoint[id];
    memcpy(&mesh.triangles[i * sizeof(int32_t)], &numbers[id], sizeof(int32_t));
  }
  for (Bytes *rows : {&mesh.points, &mesh.normals, &mesh.arrays[0]})
    keepRows(*rows, keepsPoint);
  for (Bytes *rows : {&mesh.triangles, &mesh.arrays[1]})
    keepRows(*rows, keepsTriangle);
  mesh.pointCount = std::count(keepsPoint.begin(), keepsPoint.end(), true);
  mesh.triangleCount = std::count(keepsTriangle.begin(), keepsTriangle.end(), true);
  return mesh;
}

class Stages : public DeviceTest {
protected:
  void setBudget(uint64_t bytes) {
    (onGpu() ? isoslab_set_device_budget : isoslab_set_host_budget)(context, bytes);
  }
  uint64_t needed(const Mesh &mesh) const {
    return onGpu() ? mesh.report.needed_device_bytes : mesh.report.needed_host_bytes;
  }
  uint64_t peak(const Mesh &mesh) const {
    return onGpu() ? mesh.report.peak_device_bytes : mesh.report.peak_host_bytes;
  }
};
FOR_ALL_DEVICES(Stages);

TEST_P(Stages, OneThatChangesNothingLeavesTheBytes) {
  const Noise noise({19, 13, 12});
  for (int variant = 0; variant < 16; variant++) {
    SCOPED_TRACE(variant);
    Options options({49.5, 80.5}, bothMethods[variant % 2]);
    options.withEverything().cap = isoslab_cap(variant % 3);
    options.normals = isoslab_normals(variant / 2 % 3);
    options.precision = variant % 5 ? ISOSLAB_PRECISION_AUTO : ISOSLAB_PRECISION_DOUBLE;
    options.wide_indices = variant % 7 == 1;
    options.slices_per_slab = variant / 4;
    const Mesh expected = referenceMesh(noise.volume.c, options);
    size_t partCount = 0;
    const OwnStage stage([&](const Part &part) { partCount += part.was_on_gpu == onGpu(); },
                         variant / 2 % 2);
    const Mesh mesh = contourCheckingRanges(context, noise.volume.c, options);
    EXPECT_TRUE(sameBytes(mesh, expected));
    EXPECT_GT(partCount, 2U);
  }
}

// Small enough for the checkers of memory and races. It launches every kernel of stages and ranges.
TEST_P(Stages, WithEveryFeatureAtOnce) {
  const Noise noise({12, 10, 8});
  Options options({49.5});
  options.withEverything().precision = ISOSLAB_PRECISION_DOUBLE;
  const Mesh expected = referenceMesh(noise.volume.c, options);
  EXPECT_GT(expected.pointCount, 1024U); // Two groups then note ranges.
  EXPECT_TRUE(sameBytes(contourCheckingRanges(context, noise.volume.c, options), expected));
  options.slices_per_slab = 4;
  const OwnStage stage([](const Part &) {}, true);
  EXPECT_TRUE(sameBytes(contourCheckingRanges(context, noise.volume.c, options), expected));
}

TEST_P(Stages, MarksAgreeWithACountOfEdges) {
  const Noise noise({17, 11, 14});
  for (int variant = 0; variant < 6; variant++) {
    SCOPED_TRACE(variant);
    Options options({49.5}, bothMethods[variant % 2]);
    options.slices_per_slab = variant;
    options.cap = variant == 3 ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_NONE;
    options.normals = variant < 3 ? ISOSLAB_NORMALS_GRADIENT : ISOSLAB_NORMALS_FACES;
    const Mesh whole = referenceMesh(noise.volume.c, options);
    const std::set<int64_t> open = openPoints(whole);
    size_t first = 0, firstTriangle = 0, shared = 0, wrong = 0;
    const OwnStage stage(
        [&](const Part &part) {
          const size_t count = part.layout.point_count, own = count - part.layout.after_count;
          if (part.layout.before_count == 0) // The job starts, or starts again.
            first = firstTriangle = shared = 0;
          EXPECT_EQ(part.layout.before_count, shared);
          for (size_t i = 0; i < count; i++) {
            const uint32_t expected = i < shared              ? ISOSLAB_MARK_SEAM_BEFORE
                                      : i >= own              ? ISOSLAB_MARK_SEAM_AFTER
                                      : open.count(first + i) ? ISOSLAB_MARK_OPEN
                                                              : ISOSLAB_MARK_INNER;
            wrong += part.mark(i) != expected || part.point(i) != whole.point(first + i);
          }
          for (size_t i = 0; i < 3 * size_t{part.layout.triangle_count}; i++) {
            const size_t id = part.corners(0)[i];
            wrong += id >= count || int64_t(first + id) != whole.id(firstTriangle + i / 3, i % 3) ||
                     part.vector(ISOSLAB_PART_NORMALS, id) != whole.normal(first + id);
          }
          first += own;
          firstTriangle += part.layout.triangle_count;
          shared = part.layout.after_count;
        },
        false);
    EXPECT_TRUE(sameBytes(context.contour(noise.volume.c, options), whole));
    EXPECT_EQ(wrong, 0U);
    EXPECT_EQ(first, whole.pointCount);
    EXPECT_EQ(open.empty(), variant == 3);
  }
}

TEST_P(Stages, WhatIsLeftAfterDropsStaysWelded) {
  const Noise noise({12, 9, 30}, false);
  const auto dropsPoint = [](const Vector &point) { return point[0] > 6.2; };
  const auto dropsTriangle = [](const Vector &corner) { return corner[1] < 2.2; };
  for (uint64_t layers : {0, 1, 3, 7}) {
    SCOPED_TRACE(layers);
    Options options({49.5});
    options.slices_per_slab = layers;
    const Mesh whole = referenceMesh(noise.volume.c, options);
    std::set<Vector> onSeams;
    const OwnStage stage(
        [&](const Part &part) {
          for (size_t i = 0; i < part.layout.point_count; i++) {
            if (part.mark(i) == ISOSLAB_MARK_SEAM_AFTER)
              onSeams.insert(part.point(i));
            if (dropsPoint(part.point(i)))
              part.mark(i) = ISOSLAB_MARK_DROPPED;
          }
          for (size_t i = 0; i < part.layout.triangle_count; i++)
            if (dropsTriangle(part.point(part.corners(i)[1])))
              part.corners(i)[0] = ISOSLAB_DROPPED_TRIANGLE;
        },
        true);
    const Mesh mesh = contourCheckingRanges(context, noise.volume.c, options);
    std::vector<bool> keepsPoint, keepsTriangle;
    for (size_t i = 0; i < whole.pointCount; i++)
      keepsPoint.push_back(!dropsPoint(whole.point(i)) || onSeams.count(whole.point(i)));
    for (size_t i = 0; i < whole.triangleCount; i++)
      keepsTriangle.push_back(!dropsTriangle(whole.point(whole.id(i, 1))));
    const Mesh expected = without(whole, keepsPoint, keepsTriangle);
    EXPECT_LT(expected.triangleCount, whole.triangleCount);
    EXPECT_FALSE(onSeams.empty());
    EXPECT_TRUE(sameBytes(mesh, expected));
  }
}

TEST_P(Stages, AFailureEndsTheCall) {
  const Volume ball = ballVolume(12, 4);
  use_own_stage([](const shown_part *) { return ISOSLAB_ERROR_BUDGET; }, false);
  const Mesh failed = context.contour(ball.c, Options({0}));
  use_own_stage(nullptr, false);
  EXPECT_TRUE(failsWith(failed, ISOSLAB_ERROR_BUDGET, "the tests' stage failed"));
  EXPECT_TRUE(isClosed(context.contour(ball.c, Options({0}))));
}

// The first slices are sparse, so that pieces have been written when the dense ones are met.
TEST_P(Stages, ADenseLayerIsRefusedWithTheSmallestBudget) {
  const Volume volume({60, 60, 9}, ISOSLAB_UINT8, [](int x, int y, int z) {
    return z < 5 ? x + y < 4 : (x * x + y * y / 3 + z) % 3 == 0;
  });
  const Mesh expected = referenceMesh(volume.c, Options({0.5}));
  const OwnStage stage([](const Part &) {}, false);
  const auto contourWithin = [&](uint64_t budget) {
    Options options({0.5});
    Writer writer(options, volume.c.type);
    setBudget(budget);
    Mesh mesh = context.contour(Reader(volume).volume, options);
    if (mesh.status == ISOSLAB_OK) {
      EXPECT_TRUE(sameBytes(writer.surfaces[0], expected)) << budget;
      EXPECT_LE(peak(mesh), budget);
    }
    return mesh;
  };
  const uint64_t ample = needed(contourWithin(1));
  const Mesh refused = contourWithin(ample / 4);
  ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "the smallest that works"));
  const uint64_t least = needed(refused);
  EXPECT_LT(least, ample);
  EXPECT_EQ(needed(contourWithin(least - 1)), least);
  for (uint64_t budget : {least, ample, 3 * ample, 10 * ample})
    EXPECT_EQ(contourWithin(budget).error, "");
}

TEST_P(Stages, TheNeedsOfAChainServeTheDensestVolume) {
  const Volume volume({40, 40, 5}, ISOSLAB_UINT8,
                      [](int x, int y, int z) { return (x + y + z) % 2; });
  Options options({0.5});
  options.cap = ISOSLAB_CAP_ABOVE;
  const Mesh expected = referenceMesh(volume.c, options);
  options.with_ranges = 1;
  const OwnStage stage([](const Part &) {}, false);
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume.c;
  chain.contour = &options;
  uint64_t host = 0, device = 0;
  ASSERT_EQ(isoslab_chain_needs(context, &chain, &host, &device), ISOSLAB_OK);
  isoslab_set_host_budget(context, host);
  isoslab_set_device_budget(context, device);
  isoslab_result *result = nullptr;
  ASSERT_EQ(isoslab_run(context, &chain, &result), ISOSLAB_OK) << isoslab_error(context);
  expectRightRanges(result->mesh, volume.c);
  EXPECT_EQ(result->mesh->triangle_count, expected.triangleCount);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, host);
  EXPECT_LE(isoslab_last_report(context)->peak_device_bytes, device);
  EXPECT_EQ(device > 0, onGpu());
  isoslab_result_destroy(result);
}

TEST_P(Stages, TallVolumesWidenedIdsAndSharedSlabsKeepTheirBytes) {
  const Volume tall = randomVolume({3, 3, 700}, ISOSLAB_UINT8, 3);
  const Volume sparse({40, 40, 700}, ISOSLAB_UINT8,
                      [](int x, int y, int) { return x + y ? 0 : 99; });
  Context shared(GetParam() + ",cpu");
  for (const Volume *volume : {&tall, &sparse}) {
    Options options({49.5, 20});
    options.wide_indices = 1;
    const Mesh expected = Context("cpu").contour(volume->c, options);
    options.wide_indices = 0;
    const OwnStage stage([](const Part &) {}, true);
    for (Context *each : {&context, &shared}) {
      narrow_ids_up_to(*each, 3000);
      EXPECT_TRUE(sameBytes(each->contour(volume->c, options), expected));
    }
  }
}

TEST_P(Stages, AnUnstructuredSurfaceIsOnePart) {
  Grid grid = randomGrid(Kind::Mixed, 5, 1);
  grid.withField([](const Vector &point) { return point[0] + 0.3 * point[1] * point[2]; });
  Input input(grid);
  Options options({2.2, 3.4});
  options.withEverything();
  const Mesh expected = referenceMesh(input.withArrays().c, options);
  options.with_ranges = 1;
  for (uint64_t batch : {0, 40}) {
    input.c.cells_per_batch = batch;
    std::set<int64_t> open;
    int64_t first = 0;
    const OwnStage stage(
        [&](const Part &part) {
          EXPECT_EQ(part.was_on_gpu, onGpu() && batch == 0);
          for (size_t i = 0; i < part.layout.point_count; i++, first++)
            if (part.mark(i) != ISOSLAB_MARK_INNER)
              open.insert(part.mark(i) == ISOSLAB_MARK_OPEN ? first : -1);
        },
        true);
    EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected));
    EXPECT_EQ(open, openPoints(expected));
    EXPECT_FALSE(open.empty());
  }
  const OwnStage stage([](const Part &) {}, false);
  isoslab_set_host_budget(context, 1);
  const uint64_t least = contour(context, input.c, options).report.needed_host_bytes;
  isoslab_set_host_budget(context, least);
  isoslab_mesh *mesh = nullptr;
  EXPECT_EQ(isoslab_contour_unstructured(context, &input.c, &options, &mesh), ISOSLAB_OK);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, least);
  expectRightRanges(mesh, input.c);
  isoslab_mesh_destroy(mesh);
}

using StagesOnCuda = DeviceTest;
FOR_DEVICES(StagesOnCuda, "cuda");

TEST_P(StagesOnCuda, AMeshStaysOnTheDevice) {
  const Volume volume = randomVolume({19, 13, 40}, ISOSLAB_UINT8, 2);
  Options options({49.5, 70.5});
  const Mesh expected = referenceMesh(volume.c, options);
  const OwnStage stage([](const Part &) {}, false);
  options.keep_on_device = options.with_ranges = 1;
  isoslab_mesh *mesh = nullptr;
  ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
  EXPECT_EQ(statedRanges(mesh, mesh->points, 3),
            rangesOf(expected.points.data(), ISOSLAB_FLOAT32, 3, expected.pointCount));
  const std::pair<const void *, const Bytes *> arrays[] = {{mesh->points, &expected.points},
                                                           {mesh->normals, &expected.normals},
                                                           {mesh->triangles, &expected.triangles}};
  for (const auto &[onDevice, bytes] : arrays) {
    Bytes copy(bytes->size());
    CudaMemory::copy(copy.data(), onDevice, copy.size());
    EXPECT_EQ(copy, *bytes);
  }
  isoslab_mesh_destroy(mesh);
}

} // namespace
