// Meshes that pass through stages of the tests' own.
#include "../cells/grids.h"
#include "../cuda_memory.h"
#include "../ranges.h"
#include "../streams.h"
#include "isoslab_pipeline.h"
#include "own_stages.h"

#include <cmath>
#include <numeric>

namespace {

// The arrays of a part with float points.
struct Part : shown_part {
  template <class T> T *array(int index) const {
    return reinterpret_cast<T *>(memory + layout.starts[index]);
  }
  uint32_t *corners(size_t triangle) const {
    return array<uint32_t>(ISOSLAB_PART_TRIANGLES) + 3 * triangle;
  }
  Vector vector(int index, size_t point) const {
    const float *at = array<float>(index) + 3 * point;
    return {at[0], at[1], at[2]};
  }
  Vector point(size_t index) const { return vector(ISOSLAB_PART_POINTS, index); }
};

// While it lives, all meshes pass through this function.
struct OwnStage {
  explicit OwnStage(std::function<void(const Part &)> body) {
    look = std::move(body);
    use_own_stage([](const shown_part *part) { return look(Part{*part}), ISOSLAB_OK; });
  }
  ~OwnStage() { use_own_stage(nullptr); }
  static inline std::function<void(const Part &)> look;
};

// Noise with holes of NaN, and with each sample's and each cell's index as other arrays.
struct Noise {
  explicit Noise(Dims dims)
      : volume(randomVolume(dims, ISOSLAB_FLOAT32, 7)), indices(volume.sampleCount()) {
    for (size_t i = 5; i < indices.size(); i += 97)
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
    const OwnStage stage([&](const Part &part) { partCount += part.was_on_gpu == onGpu(); });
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
  const OwnStage stage([](const Part &) {});
  EXPECT_TRUE(sameBytes(contourCheckingRanges(context, noise.volume.c, options), expected));
}

TEST_P(Stages, APartHasAllThatItsTrianglesUse) {
  const Noise noise({17, 11, 14});
  for (int variant = 0; variant < 6; variant++) {
    SCOPED_TRACE(variant);
    Options options({49.5}, bothMethods[variant % 2]);
    options.slices_per_slab = variant;
    options.cap = variant == 3 ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_NONE;
    options.normals = variant < 3 ? ISOSLAB_NORMALS_GRADIENT : ISOSLAB_NORMALS_FACES;
    const Mesh whole = referenceMesh(noise.volume.c, options);
    size_t end = 0, wrong = 0;
    const OwnStage stage([&](const Part &part) {
      for (size_t i = 0; i < 3 * size_t{part.layout.triangle_count}; i++) {
        const size_t id = part.corners(0)[i],
                     inWhole = whole.id(part.first_triangle + i / 3, i % 3);
        wrong += id >= part.layout.point_count || part.point(id) != whole.point(inWhole) ||
                 part.vector(ISOSLAB_PART_NORMALS, id) != whole.normal(inWhole);
      }
      end = part.first_triangle + part.layout.triangle_count;
    });
    EXPECT_TRUE(sameBytes(context.contour(noise.volume.c, options), whole));
    EXPECT_EQ(wrong, 0U);
    EXPECT_EQ(end, whole.triangleCount);
  }
}

TEST_P(Stages, AFailureEndsTheCall) {
  const Volume ball = ballVolume(12, 4);
  use_own_stage([](const shown_part *) { return ISOSLAB_ERROR_BUDGET; });
  const Mesh failed = context.contour(ball.c, Options({0}));
  use_own_stage(nullptr);
  EXPECT_TRUE(failsWith(failed, ISOSLAB_ERROR_BUDGET, "the tests' stage failed"));
  EXPECT_TRUE(isClosed(context.contour(ball.c, Options({0}))));
}

// The first slices are sparse, so that pieces have been written when the dense ones are met.
TEST_P(Stages, ADenseLayerIsRefusedWithTheSmallestBudget) {
  const Volume volume({60, 60, 9}, ISOSLAB_UINT8, [](int x, int y, int z) {
    return z < 5 ? x + y < 4 : (x * x + y * y / 3 + z) % 3 == 0;
  });
  const Mesh expected = referenceMesh(volume.c, Options({0.5}));
  const OwnStage stage([](const Part &) {});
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
  const OwnStage stage([](const Part &) {});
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
    const OwnStage stage([](const Part &) {});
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
    size_t partCount = 0;
    const OwnStage stage([&](const Part &part) {
      EXPECT_EQ(part.was_on_gpu, onGpu() && batch == 0);
      partCount++;
    });
    EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected));
    EXPECT_EQ(partCount, 2U);
  }
  const OwnStage stage([](const Part &) {});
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
  const OwnStage stage([](const Part &) {});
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
