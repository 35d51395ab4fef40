// Samples and meshes in a CUDA device's memory.
#include "Core/cuda_memory.h"
#include "shells.h"

#include <thread>

namespace {

using DeviceMemory = DeviceTest;
FOR_DEVICES(DeviceMemory, "cuda");

Bytes download(const void *data, size_t size) {
  Bytes bytes(data ? size : 0);
  if (data)
    CudaMemory::copy(bytes.data(), data, size);
  return bytes;
}

Mesh contourOnDevice(Context &context, const isoslab_volume &volume,
                     const isoslab_contour_options &options) {
  isoslab_mesh *mesh = nullptr;
  isoslab_status status = isoslab_contour(context, &volume, &options, &mesh);
  if (!mesh)
    return context.collect(status, mesh, volume);
  EXPECT_STREQ(mesh->device, "cuda:0");
  Mesh copy;
  copy.report = *isoslab_last_report(context);
  copy.pointCount = mesh->point_count;
  copy.triangleCount = mesh->triangle_count;
  copy.points = download(mesh->points, 3 * copy.pointCount * isoslab_type_size(mesh->point_type));
  copy.normals = download(mesh->normals, 3 * copy.pointCount * sizeof(float));
  copy.gradients = download(mesh->gradients, 3 * copy.pointCount * sizeof(float));
  copy.triangles =
      download(mesh->triangles, 3 * copy.triangleCount * isoslab_type_size(mesh->index_type));
  isoslab_mesh_destroy(mesh);
  return copy;
}

TEST_P(DeviceMemory, GivesTheSameBytesOnRandomJobs) {
  for (unsigned seed = 0; seed < 24; seed++) {
    Volume volume = randomVolume({35, 9, 11}, isoslab_type(seed % 10), seed);
    Options options(seed % 3 ? std::vector<double>{49.5} : std::vector<double>{70, 1e9, 20},
                    bothMethods[seed / 12]);
    options.cap = isoslab_cap(seed / 2 % 3);
    options.normals = isoslab_normals(seed / 3 % 3);
    options.with_gradients = options.wide_indices = seed % 5 == 0;
    options.slices_per_slab = seed % 4 == 1 ? 3 : 0;
    Mesh expected = referenceMesh(volume.c, options);

    const size_t skipped = seed / 4 % 2 * isoslab_type_size(volume.c.type);
    CudaMemory samples(volume.bytes.size() + skipped);
    CudaMemory::copy(samples.data + skipped, volume.bytes.data(), volume.bytes.size());
    isoslab_volume onDevice = volume.c;
    onDevice.samples = samples.data + skipped;
    onDevice.is_on_device = 1;
    Mesh downloaded = context.contour(onDevice, options);
    EXPECT_TRUE(sameBytes(downloaded, expected)) << "seed " << seed;
    EXPECT_EQ(downloaded.report.uploaded_bytes, 0u);
    options.keep_on_device = 1;
    EXPECT_TRUE(sameBytes(contourOnDevice(context, onDevice, options), expected)) << seed;
    EXPECT_TRUE(sameBytes(contourOnDevice(context, volume.c, options), expected)) << seed;
  }
}

TEST_P(DeviceMemory, TakesAPreparedMesh) {
  Volume volume = randomVolume({20, 9, 11}, ISOSLAB_UINT8, 1);
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.median = 1;
  volume.c.preparation = &steps;
  Options options({49.5, 52.5});
  options.largest_component = 1;
  Mesh expected = referenceMesh(volume.c, options);
  options.keep_on_device = 1;
  EXPECT_TRUE(sameBytes(contourOnDevice(context, volume.c, options), expected));
}

TEST_P(DeviceMemory, TakesAFinishedMesh) {
  Volume volume = randomVolume({20, 9, 11}, ISOSLAB_UINT8, 1);
  Options options({29.5, 72.5});
  options.smooth_steps = 3;
  options.simplify = 0.3;
  Mesh expected = referenceMesh(volume.c, options);
  options.keep_on_device = 1;
  EXPECT_TRUE(sameBytes(contourOnDevice(context, volume.c, options), expected));
}

TEST_P(DeviceMemory, FillsTheCallersBuffersOrSaysWhatTheyLack) {
  Volume volume = randomVolume({20, 9, 11}, ISOSLAB_UINT8, 2);
  Options options({49.5});
  Mesh expected = referenceMesh(volume.c, options);
  const size_t size = expected.points.size();
  CudaMemory vertices(2 * size), indices(expected.triangles.size());
  EXPECT_STREQ(isoslab_device_holding(vertices.data + 5), "cuda:0");
  isoslab_device_buffers buffers = isoslab_device_buffers_defaults();
  buffers.normals = vertices.data;
  buffers.points = vertices.data + size;
  buffers.points_size = buffers.normals_size = size;
  buffers.triangles = indices.data;
  buffers.triangles_size = indices.size - 1;
  options.device_buffers = &buffers;
  Mesh refused = contourOnDevice(context, volume.c, options);
  EXPECT_TRUE(failsWith(refused, ISOSLAB_ERROR_MEMORY, "buffers given"));
  EXPECT_EQ(refused.report.triangle_count, expected.triangleCount);
  buffers.triangles_size++;
  EXPECT_TRUE(sameBytes(contourOnDevice(context, volume.c, options), expected));
  EXPECT_EQ(download(indices.data, indices.size), expected.triangles) << "after the mesh is gone";

  buffers.normals = expected.normals.data();
  EXPECT_TRUE(failsWith(contourOnDevice(context, volume.c, options), ISOSLAB_ERROR_ARGUMENT,
                        "not memory of cuda:0"));
  options.with_offsets = 1;
  EXPECT_TRUE(
      failsWith(contourOnDevice(context, volume.c, options), ISOSLAB_ERROR_ARGUMENT, "offsets"));
}

TEST_P(DeviceMemory, ReusesAFreedMeshOnlyAfterTheCallersStreamHasReadIt) {
  const Volume volume = randomVolume({20, 9, 11}, ISOSLAB_UINT8, 2);
  Options options({49.5}), next({50.5});
  options.normals = next.normals = ISOSLAB_NORMALS_NONE;
  const Mesh expected = referenceMesh(volume.c, options);
  options.keep_on_device = next.keep_on_device = 1;
  CudaMemory copy(expected.points.size());
  void *stream = nullptr;
  CudaMemory::call("cuStreamCreate", &stream, 1U /* not ordered with any other stream */);
  isoslab_mesh *mesh = nullptr;
  ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
  const void *points = mesh->points;
  CudaMemory::call(
      "cuLaunchHostFunc", stream,
      +[](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }, stream);
  CudaMemory::call("cuMemcpyDtoDAsync_v2", copy.data, points, copy.size, stream);
  isoslab_mesh_destroy(mesh);
  ASSERT_EQ(isoslab_contour(context, &volume.c, &next, &mesh), ISOSLAB_OK);
  EXPECT_EQ(mesh->points, points);
  isoslab_mesh_destroy(mesh);
  CudaMemory::call("cuStreamSynchronize", stream);
  CudaMemory::call("cuStreamDestroy_v2", stream);
  EXPECT_EQ(download(copy.data, copy.size), expected.points);
}

TEST(HostMemory, IsNotTakenForADevices) {
  Context context("cpu");
  Volume volume = randomVolume({4, 4, 4}, ISOSLAB_UINT8, 0);
  EXPECT_EQ(isoslab_device_holding(volume.c.samples), nullptr);
  Options options({49.5});
  options.keep_on_device = 1;
  EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "CUDA GPU"));
  options.keep_on_device = 0;
  volume.c.is_on_device = 1;
  EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "CUDA GPU"));
  options.by_label = 1;
  options.values[0] = 1;
  EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "CUDA GPU"));
}

} // namespace
