// Bad input gets an error that names the cause and no mesh, and the context lives on.
#include "process_memory.h"
#include "sanitizer.h"
#include "support.h"

#include <cmath>
#include <cstdlib>
#include <sys/resource.h>
#include <unistd.h>

namespace {

class BadInput : public testing::Test {
protected:
  using Spoil = std::function<void(isoslab_volume &, isoslab_contour_options &)>;

  void expectRefusal(isoslab_status status, const std::string &words, const Spoil &spoil) {
    isoslab_volume spoiled = volume.c;
    Options options({50});
    spoil(spoiled, options);
    EXPECT_TRUE(failsWith(context.contour(spoiled, options), status, words)) << "wanted: " << words;
    EXPECT_GT(context.contour(volume.c, Options({50})).triangleCount, 0U);
  }

  Context context{"cpu"};
  Volume volume = randomVolume({6, 5, 4}, ISOSLAB_FLOAT32, 1);
};

#define REFUSES(status, words, change)                                                             \
  expectRefusal(ISOSLAB_ERROR_##status, words,                                                     \
                [&]([[maybe_unused]] isoslab_volume &v,                                            \
                    [[maybe_unused]] isoslab_contour_options &o) { change; })

TEST_F(BadInput, Options) {
  const double values[] = {1, NAN};
  REFUSES(ARGUMENT, "isovalue 2 of 2 is NaN", (o.isovalues = values, o.isovalue_count = 2));
  REFUSES(ARGUMENT, "isovalues are NULL", o.isovalues = nullptr);
  REFUSES(LIMIT, "the limit is 65536", o.isovalue_count = 65537);
  REFUSES(ARGUMENT, "normals is 3", o.normals = isoslab_normals(3));
  REFUSES(ARGUMENT, "precision is 3", o.precision = isoslab_precision(3));
  REFUSES(ARGUMENT, "_defaults()", o.struct_size = 0);
  REFUSES(ARGUMENT, "newer Isoslab", o.struct_size += 8);
}

TEST_F(BadInput, Samples) {
  REFUSES(ARGUMENT, "has neither", v.samples = nullptr);
  REFUSES(ARGUMENT, "not aligned for float32", v.samples = volume.bytes.data() + 1);
  REFUSES(ARGUMENT, "12 is not a type", v.type = isoslab_type(12));
  REFUSES(ARGUMENT, "no component 1", v.component = 1);
  REFUSES(ARGUMENT, "0 components", v.component_count = 0);
  REFUSES(LIMIT, "5000 components", v.component_count = 5000);
  isoslab_array empty = isoslab_array_defaults();
  REFUSES(ARGUMENT, "point array 0 has no data",
          (v.point_arrays = &empty, v.point_array_count = 1));
  REFUSES(ARGUMENT, "cell array is NULL", v.cell_array_count = 1);
  REFUSES(LIMIT, "4096 of each", v.cell_array_count = SIZE_MAX);
}

TEST_F(BadInput, ExtentsBeyondTheLimitsAreRefusedBeforeAnythingIsRead) {
  REFUSES(ARGUMENT, "y axis has -1", v.dims[1] = -1);
  REFUSES(LIMIT, "z axis has 16777217", v.dims[2] = ISOSLAB_MAX_AXIS_LENGTH + 1);
  REFUSES(LIMIT, "x axis has 9223372036854775807", v.dims[0] = INT64_MAX);
  REFUSES(LIMIT, "2^32 samples in a slice",
          v.dims[0] = v.dims[1] = v.dims[2] = ISOSLAB_MAX_AXIS_LENGTH);
  REFUSES(LIMIT, "2^48 in all", (v.dims[0] = v.dims[1] = 65536, v.dims[2] = 65537));
  REFUSES(LIMIT, "beyond 2^52", v.start[0] = INT64_MIN);
  REFUSES(ARGUMENT, "not within the whole",
          v.whole_dims[0] = v.whole_dims[1] = v.whole_dims[2] = 5);
  REFUSES(ARGUMENT, "not within the whole", (v.whole_dims[0] = INT64_MIN, v.whole_start[0] = -1));
}

TEST_F(BadInput, Geometry) {
  REFUSES(ARGUMENT, "y spacing is 0", v.spacing[1] = 0);
  REFUSES(ARGUMENT, "z spacing is inf", v.spacing[2] = INFINITY);
  REFUSES(ARGUMENT, "not finite", v.origin[0] = NAN);
  REFUSES(ARGUMENT, "singular", v.direction[4] = 0);
  REFUSES(ARGUMENT, "not finite in float",
          (v.origin[0] = 1e50, o.precision = ISOSLAB_PRECISION_FLOAT));
  REFUSES(ARGUMENT, "all three axes", v.coordinates[0] = v.samples);
  REFUSES(ARGUMENT, "float32 or float64",
          (v.positions = v.samples, v.position_type = ISOSLAB_INT32));
}

TEST_F(BadInput, NullArguments) {
  Options options({50});
  isoslab_mesh *mesh = nullptr;
  EXPECT_EQ(isoslab_contour(nullptr, &volume.c, &options, &mesh), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour(context, nullptr, &options, &mesh), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour(context, &volume.c, nullptr, &mesh), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_contour(context, &volume.c, &options, nullptr), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(mesh, nullptr);
}

TEST_F(BadInput, DeviceNames) {
  for (const char *name :
       {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cpu:0", "cpu,", "auto,cpu", "cpu,auto", "cpucpu"}) {
    EXPECT_EQ(isoslab_set_device(context, name), ISOSLAB_ERROR_ARGUMENT) << name;
    EXPECT_NE(std::string(isoslab_error(context)).find("unknown device \"" + std::string(name)),
              std::string::npos);
  }
  EXPECT_EQ(context.contour(volume.c, Options({50})).device, "cpu");
  EXPECT_EQ(Context(" CPU , Reference ").contour(volume.c, Options({50})).device, "cpu,reference");
  EXPECT_EQ(Context("").contour(volume.c, Options({50})).device, "cpu");
  EXPECT_EQ(isoslab_set_threads(context, -1), ISOSLAB_ERROR_LIMIT);
}

TEST_F(BadInput, ANamedDeviceNeverFallsBack) {
  for (const char *name : {"cuda:99", "opencl:99", "cpu,cuda:99"})
    EXPECT_TRUE(failsWith(Context(name).contour(volume.c, Options({50})), ISOSLAB_ERROR_DEVICE,
                          "is not available: "));
}

// In a new process, since drivers load once.
TEST(WithoutDrivers, TheCpuWorksAndGpusSayWhyNot) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto run = [] {
    setenv("ISOSLAB_CUDA_LIBRARY", "no-such-library.so", 1);
    setenv("ISOSLAB_OPENCL_LIBRARY", "libm.so.6", 1);
    Volume ball = ballVolume(110, 9);
    Context automatic("auto");
    bool good = isoslab_open_devices(automatic) == ISOSLAB_OK && isoslab_device_count() == 2;
    Mesh mesh = automatic.contour(ball.c, Options({0}));
    good = good && isClosed(mesh) && mesh.device == "cpu" && mesh.warning.empty();
    good = good && Context("all").contour(ball.c, Options({0})).device == "cpu";
    good = good && failsWith(Context("opencl").contour(ball.c, Options({0})), ISOSLAB_ERROR_DEVICE,
                             "lacks clGetPlatformIDs");
    std::exit(good && isoslab_backend_problem("cuda") ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$"); // and the library prints nothing
}

TEST(FailedAllocation, IsAnErrorWithTheMeshSize) {
  if (IsSanitized())
    GTEST_SKIP() << "sanitizers need unlimited address space";
  Context context("cpu");
  isoslab_set_threads(context, 1);
  Volume volume = randomVolume({128, 128, 128}, ISOSLAB_UINT8, 1);
  Options counting({50});
  counting.count_only = 1;
  std::string count = std::to_string(context.contour(volume.c, counting).triangleCount);
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  rlimit tight{ProcessMemory().addressBytes + 64 * MiB, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  Options options({50});
  options.slices_per_slab = 10;
  Mesh failed = context.contour(volume.c, options),
       small = context.contour(volume.c, Options({98.5}));
  setrlimit(RLIMIT_AS, &before);
  EXPECT_TRUE(failsWith(failed, ISOSLAB_ERROR_MEMORY, count + " triangles needs"));
  EXPECT_TRUE(isSound(small));
}

} // namespace
