// Behaviour at sizes that a test cannot afford, reached by lowering the core's own limits.
#include "inner_access.h"
#include "support.h"

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace {

using Widening = DeviceTest;
FOR_ALL_DEVICES(Widening);

TEST_P(Widening, IdsAre32BitUntilTheyNoLongerFit) {
  Volume volume = randomVolume({40, 40, 30}, ISOSLAB_UINT8, 1);
  for (const std::vector<double> &values : {std::vector<double>{50}, {20, 70}}) {
    Options options(values);
    Mesh narrow = referenceMesh(volume.c, options.withEverything());
    options.wide_indices = 1;
    Mesh wide = referenceMesh(volume.c, options);
    EXPECT_EQ(std::pair(narrow.indexType, wide.indexType), std::pair(ISOSLAB_INT32, ISOSLAB_INT64));
    options.wide_indices = 0;
    uint64_t lastOffset = 3 * narrow.triangleCount;
    for (uint64_t limit : {lastOffset, lastOffset - 1, lastOffset / 2, uint64_t(1)}) {
      set_narrow_limit(context, limit);
      for (int slices : {0, 4}) {
        options.slices_per_slab = slices;
        EXPECT_TRUE(
            sameBytes(context.contour(volume.c, options), limit == lastOffset ? narrow : wide))
            << limit;
      }
    }
  }
}

TEST(HostMemory, AMeshBeyondFreeMemoryIsAnErrorWithItsSizeAndTheRemedies) {
  Context context("cpu");
  pretend_free_memory(context, 10 * MiB);
  Volume volume = randomVolume({100, 100, 100}, ISOSLAB_UINT8, 1);
  Options options({50});
  options.slices_per_slab = 5;
  Mesh whole = Context("cpu").contour(volume.c, options), mesh = context.contour(volume.c, options);
  uint64_t size = whole.points.size() + whole.normals.size() + whole.triangles.size();
  EXPECT_TRUE(
      failsWith(mesh, ISOSLAB_ERROR_MEMORY, "needs " + std::to_string(size / MiB + 1) + " MiB"));
  EXPECT_TRUE(failsWith(mesh, ISOSLAB_ERROR_MEMORY,
                        "Crop the volume, use a coarser sample rate, or write"));
}

TEST(HostMemory, IdleBuffersCountAgainstTheBudget) {
  Context context("cpu");
  Volume volume = randomVolume({100, 100, 100}, ISOSLAB_UINT8, 1);
  context.contour(volume.c, Options({50}));
  EXPECT_GT(charged_bytes(context), 60 * MiB);
  isoslab_set_host_budget(context, 20 * MiB);
  EXPECT_LE(charged_bytes(context), 20 * MiB);
  context.contour(volume.c, Options({50}));
  EXPECT_LE(charged_bytes(context), 20 * MiB);
  isoslab_release_memory(context);
  EXPECT_EQ(charged_bytes(context), 0U);
}

TEST(HostMemory, TheAutomaticBudgetIsSharedAmongRanks) {
  Context context("cpu");
  pretend_free_memory(context, 800 * MiB);
  EXPECT_EQ(isoslab_host_budget(context), 400 * MiB);
  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4", 1);
  EXPECT_EQ(isoslab_host_budget(context), 100 * MiB);
  unsetenv("OMPI_COMM_WORLD_LOCAL_SIZE");
}

TEST(Containers, LimitMemoryAndCores) {
  std::filesystem::path root = testing::TempDir() + "isoslab-root-" + std::to_string(getpid());
  auto put = [&](const char *name, const char *text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(available_memory_under(root.c_str()), 8000U * 1024);
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.current", "3000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 2400\ninactive_file 500\nactive_file 100\n");
  EXPECT_EQ(available_memory_under(root.c_str()), 2600U);
  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/box\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "300\n");
  EXPECT_EQ(available_memory_under(root.c_str()), 400U);

  put("proc/self/cgroup", "7:cpuset:/other\n5:cpuacct,cpu:/pod/box\n0::/job/step\n");
  put("sys/fs/cgroup/cpu/pod/box/cpu.cfs_quota_us", "-1\n");
  put("sys/fs/cgroup/cpu/pod/box/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(core_quota_under(root.c_str()), UINT64_MAX);
  put("sys/fs/cgroup/cpu/pod/cpu.cfs_quota_us", "125000\n");
  put("sys/fs/cgroup/cpu/pod/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(core_quota_under(root.c_str()), 3U);
  put("sys/fs/cgroup/job/cpu.max", "200000 100000\n");
  EXPECT_EQ(core_quota_under(root.c_str()), 2U);
  std::filesystem::remove_all(root);
}

TEST(Devices, AreListedInOrderWithGpusFirst) {
  ASSERT_GE(isoslab_device_count(), 2U);
  EXPECT_STREQ(isoslab_device_at(0)->name, "reference");
  EXPECT_STREQ(isoslab_device_at(1)->name, "cpu");
  EXPECT_EQ(isoslab_device_at(isoslab_device_count()), nullptr);
  for (size_t i = 3; i < isoslab_device_count(); i++)
    EXPECT_GE(isoslab_device_at(i - 1)->is_gpu, isoslab_device_at(i)->is_gpu);
}

} // namespace
