// Budgets, limits, residency and the life of mesh memory.
#include "process_memory.h"
#include "sanitizer.h"
#include "support.h"

#include <algorithm>
#include <thread>
#include <unistd.h>
#include <utility>

namespace {

using Budgets = DeviceTest;
FOR_ALL_DEVICES(Budgets);
using GpuMemory = DeviceTest;
FOR_DEVICES(GpuMemory, "cuda", "opencl");
using MeshMemory = DeviceTest;
FOR_DEVICES(MeshMemory, "cpu", "cuda", "opencl");

TEST_P(Budgets, TheStatedSmallestBudgetIsTheSmallestAndGivesTheWholeMesh) {
  for (Dims dims : {Dims{60, 50, 12}, {60, 50, 3}}) {
    Volume volume = randomVolume(dims, ISOSLAB_FLOAT32, 1);
    Options options({10, 60});
    Mesh expected = referenceMesh(volume.c, options.withEverything());
    for (int onDevice = 0; onDevice <= onGpu(); onDevice++) {
      auto runWith = [&](uint64_t bytes) {
        isoslab_set_host_budget(context, onDevice ? 0 : bytes);
        isoslab_set_device_budget(context, onDevice ? bytes : 0);
        return context.contour(volume.c, options);
      };
      Mesh refused = runWith(1);
      uint64_t least =
          onDevice ? refused.report.needed_device_bytes : refused.report.needed_host_bytes;
      EXPECT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET,
                            std::string(onDevice ? "device" : "host") +
                                " memory budget is too small: the smallest that works is 1 MiB (" +
                                std::to_string(least)));
      EXPECT_EQ(runWith(least - 1).status, ISOSLAB_ERROR_BUDGET);
      for (uint64_t budget : {least, least * 3 / 2, least * 40, least * 4}) {
        Mesh mesh = runWith(budget);
        EXPECT_TRUE(sameBytes(mesh, expected));
        uint64_t peak = onDevice ? mesh.report.peak_device_bytes : mesh.report.peak_host_bytes;
        EXPECT_GT(peak, 0U);
        EXPECT_LE(peak, budget);
      }
    }
  }
}

TEST_P(Budgets, SlicesPerSlabIsAnUpperBound) {
  Options options({50});
  options.slices_per_slab = 4;
  uint64_t slabs =
      context.contour(randomVolume({5, 5, 11}, ISOSLAB_UINT8, 1).c, options).report.slab_count;
  EXPECT_EQ(slabs, GetParam() == "reference" ? 10U : 3U);
}

TEST_P(Budgets, PastTheTriangleLimitItFailsWithTheTrueCount) {
  Volume volume = randomVolume({20, 20, 20}, ISOSLAB_UINT8, 2);
  Options options({30, 60});
  options.slices_per_slab = 3;
  Mesh whole = context.contour(volume.c, options);
  for (uint64_t limit : {uint64_t(1), whole.triangleCount / 3, whole.triangleCount - 1}) {
    options.maximum_triangles = limit;
    Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(failsWith(mesh, ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                          "has " + std::to_string(whole.triangleCount) + " triangles"));
    EXPECT_EQ(mesh.report.triangle_count, whole.triangleCount);
  }
  options.maximum_triangles = whole.triangleCount;
  EXPECT_TRUE(sameBytes(context.contour(volume.c, options), whole));
  options.count_only = 1;
  Mesh counted = context.contour(volume.c, options);
  EXPECT_EQ(std::pair(counted.pointCount, counted.triangleCount),
            std::pair(whole.pointCount, whole.triangleCount));
  EXPECT_TRUE(counted.points.empty() && counted.triangles.empty());
}

TEST_P(Budgets, CancellingAtAnyPointLeavesTheContextWorking) {
  Volume volume = randomVolume({30, 30, 30}, ISOSLAB_UINT8, 3);
  volume.c.handle = isoslab_new_handle();
  struct Watch {
    double stopAt;
    std::vector<double> seen;
    std::thread::id caller = std::this_thread::get_id();
  } watch{};
  auto progress = [](void *user, double fraction) {
    auto *own = static_cast<Watch *>(user);
    EXPECT_EQ(own->caller, std::this_thread::get_id());
    own->seen.push_back(fraction);
    return int(fraction < own->stopAt);
  };
  isoslab_set_progress(context, progress, &watch);
  for (int slices : {0, 4}) {
    Options options({40, 60});
    options.slices_per_slab = slices;
    Mesh expected = referenceMesh(volume.c, options);
    for (double stopAt : {0.0, 0.3, 0.7}) {
      watch = {stopAt, {}};
      EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_CANCELLED, "cancelled"));
      watch = {2, {}};
      EXPECT_TRUE(sameBytes(context.contour(volume.c, options), expected));
      EXPECT_GE(watch.seen.size(), 5U);
      EXPECT_TRUE(std::is_sorted(watch.seen.begin(), watch.seen.end()));
      EXPECT_EQ(watch.seen.back(), 1);
    }
  }
}

TEST_P(GpuMemory, AResidentVolumeIsUploadedOnceForEachHandle) {
  Volume volume = randomVolume({40, 40, 40}, ISOSLAB_UINT16, 4),
         other = randomVolume({40, 40, 40}, ISOSLAB_UINT16, 5);
  auto uploadFor = [&](const Volume &input, double isovalue) {
    Mesh mesh = context.contour(input.c, Options({isovalue}));
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(input.c, Options({isovalue}))));
    return mesh.report.uploaded_bytes;
  };
  const uint64_t all = volume.bytes.size();
  EXPECT_EQ(uploadFor(volume, 10), all);
  EXPECT_EQ(uploadFor(volume, 20), all) << "nothing is kept without a handle";
  volume.c.handle = isoslab_new_handle();
  EXPECT_EQ(uploadFor(volume, 30), all);
  EXPECT_EQ(uploadFor(volume, 40), 0U);
  EXPECT_EQ(uploadFor(other, 40), all);
  EXPECT_EQ(uploadFor(volume, 40), all) << "another volume took its place";
  volume.as<uint16_t>()[777] ^= 127;
  volume.c.handle = isoslab_new_handle();
  EXPECT_EQ(uploadFor(volume, 40), all);
  isoslab_release_memory(context);
  EXPECT_EQ(uploadFor(volume, 40), all);
}

TEST_P(GpuMemory, AVolumeBeyondTheBudgetGoesThroughInSlabsOnce) {
  Volume volume = ballVolume(100, 45);
  volume.c.handle = isoslab_new_handle();
  Options options({0, 20});
  Mesh resident = context.contour(volume.c, options);
  EXPECT_EQ(resident.report.slab_count, 1U);
  isoslab_set_device_budget(context, 2 * MiB);
  Mesh mesh = context.contour(volume.c, options);
  EXPECT_TRUE(sameBytes(mesh, resident));
  EXPECT_GT(mesh.report.slab_count, 4U);
  EXPECT_LE(mesh.report.peak_device_bytes, 2 * MiB);
  EXPECT_EQ(mesh.report.uploaded_bytes, volume.bytes.size());
}

TEST_P(MeshMemory, OutlivesItsContextAndIsFreedOnAnotherThread) {
  Volume volume = randomVolume({60, 60, 60}, ISOSLAB_UINT8, 6);
  Options options({50});
  Mesh expected = context.contour(volume.c, options);
  isoslab_mesh *mesh = nullptr;
  {
    Context brief(GetParam());
    brief.contour(volume.c, options); // the second call's arrays are pinned
    ASSERT_EQ(isoslab_contour(brief, &volume.c, &options, &mesh), ISOSLAB_OK);
  }
  void *points = std::exchange(mesh->points, nullptr);
  isoslab_mesh_destroy(mesh);
  EXPECT_EQ(memcmp(points, expected.points.data(), expected.points.size()), 0);
  std::thread(isoslab_free, points).join();
}

isoslab_context *late;
isoslab_mesh *lateMesh;

// Runs after all exit handlers, the drivers' among them.
__attribute__((destructor)) void freeLate() {
  isoslab_mesh_destroy(lateMesh);
  isoslab_context_destroy(late);
}

TEST_P(MeshMemory, CanBeFreedWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto run = [&] {
    late = isoslab_context_create();
    isoslab_set_device(late, GetParam().c_str());
    Volume volume = randomVolume({60, 60, 60}, ISOSLAB_UINT8, 6);
    Options options({50});
    for (int call = 0; call < 2; call++) {
      isoslab_mesh_destroy(lateMesh);
      isoslab_contour(late, &volume.c, &options, &lateMesh);
    }
    std::fputs(isoslab_error(late), stderr);
    std::exit(lateMesh ? 0 : 1);
  };

  // Queues and buffers are left on purpose here: a driver that is gone cannot take them back.
  const std::string leakOptions = getenv("LSAN_OPTIONS") ? getenv("LSAN_OPTIONS") : "";
  setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  setenv("LSAN_OPTIONS", leakOptions.c_str(), 1);
}

TEST(ManyMeshes, TakeLittleMoreThanTheirSize) {
  if (IsSanitized())
    GTEST_SKIP() << "sanitizers add memory of their own";
  Context context("cpu");
  Volume volume = randomVolume({28, 28, 28}, ISOSLAB_UINT8, 1);
  Options options({50});
  Mesh one = context.contour(volume.c, options);
  std::vector<isoslab_mesh *> meshes(100);
  int64_t before = ProcessMemory().residentBytes;
  for (isoslab_mesh *&mesh : meshes)
    ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
  EXPECT_LT(ProcessMemory().residentBytes - before,
            int64_t(120 * (2 * one.points.size() + one.triangles.size())));
  std::for_each(meshes.begin(), meshes.end(), isoslab_mesh_destroy);
}

TEST_P(MeshMemory, StaysFlatAndWithinTheHostBudgetOver200Isovalues) {
  if (IsSanitized())
    GTEST_SKIP() << "sanitizers hold on to freed memory";
  Volume volume = ballVolume(80, 38);
  volume.c.handle = isoslab_new_handle();
  isoslab_set_host_budget(context, 16 * MiB);
  isoslab_mesh *previous = nullptr, *mesh = nullptr;
  int64_t settled = 0;
  for (int call = 0; call < 210; call++) {
    Options options({call * 7 % 20 * 1.0});
    ASSERT_EQ(isoslab_contour(context, &volume.c, &options.withEverything(), &mesh), ISOSLAB_OK);
    isoslab_mesh_destroy(std::exchange(previous, mesh));
    ASSERT_LE(isoslab_last_report(context)->peak_host_bytes, 16 * MiB);
    if (call == 10)
      settled = ProcessMemory().residentBytes;
  }
  EXPECT_LT(ProcessMemory().residentBytes - settled, int64_t(16 * MiB));
  isoslab_mesh_destroy(previous);
}

} // namespace
