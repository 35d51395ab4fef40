// Drawing on a GPU that fails, is short of memory or lacks 64-bit atomics.
#include "../faults.h"
#include "../runtime/pool_access.h"
#include "scenes.h"

namespace {

class DrawFaults : public FaultyGpuTest {
protected:
  void TearDown() override {
    unsetenv("FAULTY_OPENCL_MEMORY");
    FaultyGpuTest::TearDown();
  }

  Surface soup = randomTriangles(400, 1.5, 1);
  const Camera large{.width = 1024, .height = 1024, .halfHeight = 2};
};

TEST_F(DrawFaults, ALostDeviceGivesAnErrorOrUnderAutoTheSameImages) {
  const std::vector meshes{withHandle(soup.describe(), isoslab_new_handle())};
  const Images expected = draw(Context("cpu"), large, meshes);
  for (const char *call :
       {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
    Context named("opencl"), automatic("auto");
    ASSERT_TRUE(eventually([&] { return draw(automatic, large, {}).device != "cpu"; }));
    fail(call, 1);
    EXPECT_TRUE(failsWith(draw(named, large, meshes), ISOSLAB_ERROR_DEVICE, call));
    const Images rescued = draw(automatic, large, meshes);
    fail("", 0);
    EXPECT_NE(rescued.warning.find(call), std::string::npos) << call;
    EXPECT_TRUE(sameBytes(rescued, expected)) << call;
    EXPECT_TRUE(sameBytes(draw(named, large, meshes), expected)) << call;
  }
}

TEST_F(DrawFaults, AContourThatLosesItsGpuIsDrawnOnTheCpu) {
  const Volume ball = ballVolume(104, 40);
  Options options({0});
  options.slices_per_slab = 30;
  const Images expected = drawContour(Context("cpu"), cameraFor(104), ball.c, options);
  for (const char *call : {"clEnqueueNDRangeKernel", "clEnqueueCopyBuffer"}) {
    Context context("auto");
    ASSERT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
    fail(call, 14);
    const Images images = drawContour(context, cameraFor(104), ball.c, options);
    fail("", 0);
    EXPECT_NE(images.warning.find(call), std::string::npos) << call;
    EXPECT_TRUE(sameBytes(images, expected)) << call;
  }
}

// The device has room for a few meshes, and each must stay there for its drawing.
TEST_F(DrawFaults, ManyIsovaluesTakeNoMoreMemoryThanAFew) {
  const Volume ball = ballVolume(20, 8);
  Context filter("opencl"), mapper("opencl");
  const Camera camera = cameraFor(20);
  uint64_t firstPeak = 0;
  for (int turn = 0; turn < 200; turn++) {
    Options options({0.01 * (turn % 50)});
    options.mesh_handle = isoslab_new_handle();
    const Mesh mesh = filter.contour(ball.c, options);
    Surface surface(mesh);
    const Images images =
        draw(mapper, camera, {withHandle(surface.describe(), options.mesh_handle)});
    ASSERT_EQ(images.status, ISOSLAB_OK) << images.error;
    ASSERT_EQ(images.report.uploaded_bytes, 0U) << turn;
    if (turn == 0)
      firstPeak = mesh.report.peak_device_bytes;
    ASSERT_LE(mesh.report.peak_device_bytes, firstPeak);
    ASSERT_LE(allocated_array_bytes(), firstPeak + images.report.peak_device_bytes);
  }
}

TEST_F(DrawFaults, AKeptMeshGivesWayToAnotherContextsWork) {
  Surface many = randomTriangles(20000, 0.02, 2);
  const std::vector meshes{withHandle(many.describe(), isoslab_new_handle())};
  Context mapper("opencl"), filter("opencl");
  const Volume ball = ballVolume(20, 8);
  const uint64_t needed = Context("opencl").contour(ball.c, Options({0})).report.peak_device_bytes;
  const uint64_t size = draw(mapper, Camera{}, meshes).report.uploaded_bytes;
  setenv("FAULTY_OPENCL_MEMORY",
         std::to_string(allocated_array_bytes() + needed - size / 2).c_str(), 1);
  EXPECT_TRUE(sameBytes(filter.contour(ball.c, Options({0})), referenceMesh(ball.c, Options({0}))));
  // Now the mesh has no room, and goes in pieces.
  const Images images = draw(mapper, Camera{}, meshes);
  EXPECT_GT(images.report.uploaded_bytes, 0U);
  EXPECT_TRUE(sameBytes(images, draw(Context("cpu"), Camera{}, meshes)));
}

// Such a device need not divide exactly, so a pixel on an edge may go to a neighbour.
TEST_F(DrawFaults, AGpuWithoutDoublesOrWideAtomicsGivesTheSameImages) {
  setenv("FAULTY_OPENCL_WEAK", "1", 1);
  inNewProcess([this] {
    Surface twin = soup;
    const std::vector meshes{soup.describe(), twin.describe(true)};
    const Camera camera{.width = 160, .height = 160, .eye = {0, 0.2, 1.5}};
    const Images images = draw(Context("opencl"), camera, meshes);
    const Images expected = draw(Context("cpu"), camera, meshes);
    ASSERT_EQ(images.depths.size(), expected.depths.size()) << images.error;
    size_t sameCount = 0;
    for (size_t i = 0; i < images.depths.size(); i++)
      sameCount += images.triangles[i] == expected.triangles[i] &&
                   std::abs(images.depths[i] - expected.depths[i]) < 1e-4;
    EXPECT_GT(sameCount, 0.999 * double(images.depths.size()));
  });
  unsetenv("FAULTY_OPENCL_WEAK");
}

// CUDA would refuse a program's own copy of any other array.
TEST_F(DrawFaults, AMeshThatIsNotDrawnLiesWithinOnePinOrNone) {
  const Volume noise = randomVolume({60, 60, 60}, ISOSLAB_UINT8, 3);
  Options options({49.5});
  options.slices_per_slab = 20;
  Context context("opencl");
  std::string pins;
  for (double isovalue : {10.5, 10.5, 49.5, 49.5}) { // The third mesh outgrows the second's pin.
    options.isovalues = &isovalue;
    isoslab_mesh *mesh = nullptr;
    ASSERT_EQ(isoslab_contour(context, &noise.c, &options, &mesh), ISOSLAB_OK);
    pins += is_pinned(mesh->triangles, 12 * mesh->triangle_count) ? "one "
            : is_pinned(mesh->triangles, 1)                       ? "several "
                                                                  : "none ";
    isoslab_mesh_destroy(mesh);
  }
  EXPECT_EQ(pins, "none one none one ");
}

TEST_F(DrawFaults, AutoPinsItsOutputInTheBackground) {
  Context context("auto");
  ASSERT_TRUE(eventually([&] { return draw(context, large, {}).device != "cpu"; }));
  const isoslab_view view = large;
  isoslab_images *images = nullptr;
  ASSERT_EQ(isoslab_draw(context, &view, nullptr, 0, &images), ISOSLAB_OK);
  EXPECT_TRUE(eventually([&] { return is_pinned(images->triangle_ids, 8 * MiB); }));
  isoslab_images_destroy(images);
}

} // namespace
