// More than 2^32 samples. Untouched pages all map one page of zeros, so this needs little memory.
#include "sanitizer.h"
#include "support.h"

#include <sys/mman.h>

namespace {

using Large = DeviceTest;
FOR_DEVICES(Large, "cpu", "cuda", "opencl");

TEST_P(Large, IndicesPastTwoToThe32Work) {
  if (IsSanitized())
    GTEST_SKIP() << "too slow under sanitizers";
  for (size_t i = 0; i < isoslab_device_count(); i++)
    if (isoslab_device_at(i)->name == GetParam() + ":0" && !isoslab_device_at(i)->is_gpu)
      GTEST_SKIP() << "too slow on an emulated GPU";
  const int64_t nx = 2050, ny = 2049, nz = 1100;
  const size_t size = nx * ny * nz;
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  madvise(memory, size, MADV_HUGEPAGE);
  const Dims dots[] = {{1, 1, 1}, {700, 1900, 1022}, {nx - 2, ny - 2, nz - 2}};
  for (auto [x, y, z] : dots)
    static_cast<uint8_t *>(memory)[x + nx * (y + ny * z)] = 200;

  isoslab_volume volume = isoslab_volume_defaults();
  volume.samples = memory;
  volume.type = ISOSLAB_UINT8;
  std::copy_n(Dims{nx, ny, nz}.begin(), 3, volume.dims);
  isoslab_array array = arrayOf(memory, ISOSLAB_UINT8);
  volume.point_arrays = &array;
  volume.point_array_count = 1;
  for (int slices : {0, 300}) {
    Options options({50});
    options.slices_per_slab = slices;
    Mesh mesh = context.contour(volume, options);
    EXPECT_TRUE(isClosed(mesh));
    ASSERT_EQ(std::pair(mesh.pointCount, mesh.triangleCount), std::pair(18UL, 24UL));
    EXPECT_EQ(mesh.point(17), (Vector{nx - 2, ny - 2, nz - 1.25}));
    EXPECT_EQ(mesh.arrays[0], Bytes(18, 50));
  }
  munmap(memory, size);
}

} // namespace
