// Every device, slab size, thread count and instruction set gives the reference's bytes.
#include "support.h"

#include <cmath>
#include <cstdlib>
#include <random>
#include <thread>

namespace {

class SameBytes : public DeviceTest {
protected:
  void expectReference(const isoslab_volume &volume, Options &options,
                       std::initializer_list<int> slabSizes = {0, 1, 2}) {
    Mesh expected = referenceMesh(volume, options);
    ASSERT_TRUE(isSound(expected));
    ASSERT_GT(expected.triangleCount, 0U);
    for (int slices : slabSizes) {
      options.slices_per_slab = slices;
      EXPECT_TRUE(sameBytes(context.contour(volume, options), expected))
          << slices << " a slab, method " << options.method;
    }
  }
};
FOR_DEVICES(SameBytes, "cpu", "cuda", "opencl");

TEST_P(SameBytes, ForEveryType) {
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; type++) {
    SCOPED_TRACE(isoslab_type_name(isoslab_type(type)));
    Volume volume = randomVolume({37, 5, 4}, isoslab_type(type), type);
    Options options({40.3, 70}, bothMethods[type % 2]);
    expectReference(volume.c, options.withEverything(), {0, 2});
  }
}

TEST_P(SameBytes, ForWidthsAroundWordsAndSpans) {
  for (int width : {2, 3, 29, 30, 31, 32, 33, 59, 60, 61, 62, 63, 64, 65, 124, 125, 126, 129}) {
    SCOPED_TRACE(width);
    Volume volume = randomVolume({width, 4, 5}, ISOSLAB_UINT8, width);
    for (isoslab_method method : bothMethods) {
      Options options({50}, method);
      expectReference(volume.c, options);
    }
  }
}

TEST_P(SameBytes, ForAxesOfLengthTwo) {
  for (Dims dims : {Dims{2, 2, 2},
                    {2, 2, 300},
                    {2, 300, 2},
                    {300, 2, 2},
                    {2, 40, 40},
                    {40, 2, 40},
                    {40, 40, 2}}) {
    Volume volume = randomVolume(dims, ISOSLAB_INT16, 3);
    for (isoslab_method method : bothMethods) {
      Options options({49.5}, method);
      expectReference(volume.c, options, {0, 7});
    }
  }
}

// One small job through every kernel, for the slow checkers.
TEST_P(SameBytes, WithEveryFeatureAtOnce) {
  for (isoslab_type type : {ISOSLAB_FLOAT32, ISOSLAB_FLOAT64}) {
    Volume volume = randomVolume({33, 3, 4}, type, 5, false, 2);
    volume.c.component = 1;
    if (type == ISOSLAB_FLOAT32)
      volume.as<float>()[81] = NAN;
    Bytes flags = randomFlags(volume.cellCount(), 6);
    volume.c.cell_flags = flags.data();
    isoslab_array array = isoslab_array_defaults();
    array.data = volume.c.samples;
    volume.c.point_arrays = volume.c.cell_arrays = &array;
    volume.c.point_array_count = volume.c.cell_array_count = 1;
    for (isoslab_normals normals : {ISOSLAB_NORMALS_GRADIENT, ISOSLAB_NORMALS_FACES}) {
      Options options({90}, bothMethods[normals == ISOSLAB_NORMALS_FACES]);
      options.normals = normals;
      expectReference(volume.c, options.withEverything(), {1});
    }
  }
}

struct RandomJob {
  explicit RandomJob(unsigned seed)
      : random(seed), volume(randomVolume({2 + below(130), 2 + below(9), 2 + below(9)},
                                          below(2) ? ISOSLAB_FLOAT32 : isoslab_type(below(10)),
                                          seed, false, 1 + below(3))),
        options(std::vector<double>(1 + below(3)), bothMethods[below(2)]) {
    for (double &value : options.values)
      value = 10 + below(160) / 2.0;
    options.normals = isoslab_normals(below(3));
    options.precision = isoslab_precision(below(3));
    options.with_gradients = below(2);
    options.with_scalars = below(2);
    options.with_offsets = below(2);
    options.wide_indices = below(4) == 0;
    volume.c.component = below(volume.c.component_count);
    addOddSamples();
    addFlagsAndArrays();
    addGeometry();
  }

  int below(int limit) { return int(random() % limit); }

  void addOddSamples() {
    const float odd[] = {NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 1e-42F, -0.0F};
    for (int left = volume.c.type == ISOSLAB_FLOAT32 ? below(3) * 10 : 0; left > 0; left--)
      volume.as<float>()[below(int(volume.bytes.size() / sizeof(float)))] = odd[below(7)];
  }

  void addFlagsAndArrays() {
    cellFlags = randomFlags(volume.cellCount(), random());
    pointFlags = randomFlags(volume.sampleCount(), random());
    volume.c.cell_flags = below(3) ? nullptr : cellFlags.data();
    volume.c.point_flags = below(3) ? nullptr : pointFlags.data();
    array.data = volume.c.samples;
    array.type = volume.c.type == ISOSLAB_FLOAT32 ? ISOSLAB_INT32 : volume.c.type;
    array.component_count = volume.c.component_count;
    volume.c.point_arrays = volume.c.cell_arrays = &array;
    volume.c.point_array_count = below(2);
    volume.c.cell_array_count = below(2);
  }

  void addGeometry() {
    for (int axis = 0; axis < 3; axis++) {
      volume.c.origin[axis] = below(100) / 7.0;
      volume.c.spacing[axis] = (below(20) - 5.5) / 3;
      volume.c.start[axis] = below(20) - 10;
    }
    volume.c.direction[1] = below(3) / 5.0;
    positions = std::make_unique<Volume>(randomVolume({3, int64_t(volume.sampleCount()), 1},
                                                      below(2) ? ISOSLAB_FLOAT32 : ISOSLAB_FLOAT64,
                                                      random()));
    volume.c.position_type = positions->c.type;
    int layout = below(4);
    volume.c.positions = layout == 0 ? positions->c.samples : nullptr;
    for (int axis = 0; axis < 3 && layout == 1; axis++)
      volume.c.coordinates[axis] = positions->bytes.data() + 8 * axis;
  }

  std::mt19937 random;
  Volume volume;
  Options options;
  Bytes cellFlags, pointFlags;
  isoslab_array array = isoslab_array_defaults();
  std::unique_ptr<Volume> positions;
};

TEST_P(SameBytes, ForRandomJobs) {
  for (unsigned seed = 0; seed < 120; seed++) {
    RandomJob job(seed);
    Mesh expected = referenceMesh(job.volume.c, job.options);
    ASSERT_TRUE(isSound(expected)) << "seed " << seed;
    job.options.slices_per_slab = job.below(4);
    isoslab_set_host_budget(context, job.below(2) ? 0 : 200 << 10);
    ASSERT_TRUE(sameBytes(context.contour(job.volume.c, job.options), expected)) << "seed " << seed;
  }
}

TEST_P(SameBytes, ForSparseAndDenseSurfacesOverManyCalls) {
  Volume volume({150, 140, 60}, ISOSLAB_FLOAT32, [](int x, int y, int z) {
    return z < 30 ? std::sin(x * 0.9) + std::sin(y * 1.1) + std::sin(z * 0.7)
                  : 12 - std::hypot(x - 100, y - 60, z - 45);
  });
  volume.c.handle = isoslab_new_handle();
  for (double isovalue : {2.0, 0.1, 9.0, 1.0}) { // pooled buffers grow, shrink and get pinned
    Options options({isovalue});
    expectReference(volume.c, options.withEverything(), {0, 0, 11, 11});
  }
}

TEST_P(SameBytes, ForAnyNumberOfThreads) {
  Volume volume = randomVolume({70, 60, 20}, ISOSLAB_UINT16, 8);
  for (int threads : {1, 2, 3, 9}) {
    ASSERT_EQ(isoslab_set_threads(context, threads), ISOSLAB_OK);
    Options options({30, 80});
    expectReference(volume.c, options, {0, 6});
  }
}

TEST_P(SameBytes, WhenDevicesShareTheSlabs) {
  Volume volume = randomVolume({45, 30, 50}, ISOSLAB_FLOAT32, 9);
  volume.as<float>()[30000] = NAN;
  Options options({20, 75.5});
  Mesh expected = referenceMesh(volume.c, options.withEverything());
  for (const char *others : {",cpu", ",reference,cpu"}) {
    Mesh mesh = Context(GetParam() + "," + GetParam() + others).contour(volume.c, options);
    EXPECT_TRUE(sameBytes(mesh, expected));
    EXPECT_NE(mesh.device.find(others), std::string::npos) << mesh.device;
  }
}

TEST_P(SameBytes, InTwoContextsOnTwoThreads) {
  auto work = [device = GetParam()](unsigned seed) {
    Context own(device);
    Volume volume = randomVolume({50, 40, 30}, ISOSLAB_UINT8, seed);
    Options options({50});
    Mesh expected = referenceMesh(volume.c, options);
    for (options.slices_per_slab = 0; options.slices_per_slab < 20; options.slices_per_slab += 5)
      EXPECT_TRUE(sameBytes(own.contour(volume.c, options), expected));
  };
  std::thread other(work, 1);
  work(2);
  other.join();
}

TEST(SameBytesOnCpu, ForEveryInstructionSet) {
  forEachInstructionSet([] {
    for (unsigned seed = 200; seed < 240; seed++) {
      RandomJob job(seed);
      EXPECT_TRUE(sameBytes(Context("cpu").contour(job.volume.c, job.options),
                            referenceMesh(job.volume.c, job.options)))
          << seed;
    }
  });
}

void expectReferenceOnCpu(const isoslab_volume &volume, const Options &options) {
  const Mesh expected = referenceMesh(volume, options);
  ASSERT_GT(expected.triangleCount, 0U);
  forEachInstructionSet(
      [&] { EXPECT_TRUE(sameBytes(Context("cpu").contour(volume, options), expected)); });
}

// Spans are counted eight at a time, unless one of their cells is cut twice. With one cell to a
// span no other hides a case that is misjudged.
TEST(SameBytesOnCpu, ForEveryCaseAloneInItsSpan) {
  const Volume volume({2, 600, 3}, ISOSLAB_UINT8, [](int x, int y, int z) {
    return (y / 2) >> (x + 2 * (y % 2) + 4 * (z % 2)) & 1;
  });
  expectReferenceOnCpu(volume.c, Options({0.5}));
}

TEST(SameBytesOnCpu, ForSmoothSurfacesThatLeaveAtRowEnds) {
  for (int width : {61, 62, 63, 64, 65, 124, 125, 200, 4200}) {
    SCOPED_TRACE(width);
    const Volume volume({width, width > 1000 ? 5 : 90, 7}, ISOSLAB_INT8, [](int x, int y, int z) {
      return 40 * (std::sin(x * 0.21) + std::sin(y * 0.17) + std::sin(z * 0.4));
    });
    Options options({-0.5, 30.5});
    options.slices_per_slab = width % 4;
    expectReferenceOnCpu(volume.c, options);
  }
}

} // namespace
