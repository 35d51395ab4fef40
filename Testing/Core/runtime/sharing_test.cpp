// Contexts that are given one handle share its arrays on a GPU.
#include "Core/support.h"

#include <thread>

namespace {

class Sharing : public DeviceTest {
protected:
  Sharing() { volume.c.handle = isoslab_new_handle(); }

  // Checks the mesh too.
  static uint64_t uploadedBy(Context &user, const isoslab_volume &input, double isovalue = 49.5) {
    const Options options({isovalue});
    const Mesh mesh = user.contour(input, options);
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(input, options)));
    return mesh.report.uploaded_bytes;
  }

  static std::pair<uint64_t, int64_t> measure(isoslab_context *user, const isoslab_volume &input) {
    isoslab_measure_options options = isoslab_measure_defaults();
    options.threshold = 49.5;
    isoslab_measures *measures = nullptr;
    if (isoslab_measure(user, &input, &options, &measures) != ISOSLAB_OK)
      throw std::runtime_error(isoslab_error(user));
    const std::pair figures(measures->pore_voxels, measures->euler_number);
    isoslab_measures_destroy(measures);
    return figures;
  }

  Context other{GetParam()};
  Volume volume = randomVolume({33, 20, 17}, ISOSLAB_UINT16, 1);
  const uint64_t size = volume.bytes.size();
};
FOR_DEVICES(Sharing, "cuda", "opencl");

TEST_P(Sharing, TwoContextsUploadOnceAndNeitherOverwritesTheOthers) {
  Volume next = randomVolume({33, 20, 17}, ISOSLAB_UINT16, 2);
  EXPECT_EQ(uploadedBy(context, volume.c), size);
  EXPECT_EQ(uploadedBy(other, volume.c, 20), 0U);
  EXPECT_EQ(uploadedBy(context, next.c), size);
  EXPECT_EQ(uploadedBy(other, volume.c, 70), 0U);
  EXPECT_EQ(uploadedBy(context, volume.c, 30), 0U);
  isoslab_release_memory(context);
  isoslab_release_memory(other);
  EXPECT_EQ(uploadedBy(other, volume.c), size);
}

TEST_P(Sharing, OtherFlagsOrCoordinatesAreUploadedWithoutTheSamples) {
  Bytes flags(volume.sampleCount());
  flags[1000] = ISOSLAB_POINT_HIDDEN;
  std::vector<float> steps(33);
  for (size_t i = 0; i < steps.size(); i++)
    steps[i] = float(i * i);
  isoslab_volume flagged = volume.c;
  flagged.point_flags = reinterpret_cast<const uint8_t *>(flags.data());
  flagged.coordinates[0] = flagged.coordinates[1] = flagged.coordinates[2] = steps.data();
  flagged.position_type = ISOSLAB_FLOAT32;
  EXPECT_EQ(uploadedBy(context, volume.c), size);
  const uint64_t added = uploadedBy(other, flagged);
  EXPECT_GT(added, 0U);
  EXPECT_LT(added, size);
  EXPECT_EQ(uploadedBy(context, flagged), 0U);
}

TEST_P(Sharing, AContourAndAMeasureShareRawSamples) {
  const auto expected = measure(Context("cpu"), volume.c);
  EXPECT_EQ(uploadedBy(context, volume.c), size);
  for (Context *user : {&other, &context}) {
    EXPECT_EQ(measure(*user, volume.c), expected);
    EXPECT_EQ(isoslab_last_report(*user)->uploaded_bytes, 0U);
  }
  EXPECT_EQ(uploadedBy(other, volume.c), 0U);
}

TEST_P(Sharing, PreparedSamplesAreSharedOnlyUnderTheSameSteps) {
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.median = 1;
  volume.c.preparation = &steps;
  EXPECT_EQ(uploadedBy(context, volume.c), size);
  EXPECT_EQ(uploadedBy(other, volume.c), 0U);
  for (double sigma : {0.8, 0.9}) {
    steps.smooth_sigma = sigma;
    EXPECT_EQ(uploadedBy(context, volume.c), size);
    EXPECT_EQ(uploadedBy(other, volume.c), 0U);
  }
}

TEST_P(Sharing, DroppingComponentsLeavesTheSharedSamplesAlone) {
  uploadedBy(context, volume.c);
  Options options({80.5, 85.5});
  options.largest_component = 1;
  const Mesh mesh = other.contour(volume.c, options);
  EXPECT_TRUE(sameBytes(mesh, referenceMesh(volume.c, options)));
  EXPECT_EQ(mesh.report.uploaded_bytes, 0U);
  EXPECT_EQ(uploadedBy(context, volume.c, 80.5), 0U);
}

TEST_P(Sharing, AContextWithASmallBudgetGoesWithout) {
  Volume large = ballVolume(100, 20);
  large.c.handle = isoslab_new_handle();
  uploadedBy(context, large.c, 0);
  isoslab_set_device_budget(other, 2 * MiB);
  EXPECT_EQ(uploadedBy(other, large.c, 0), large.bytes.size());
  EXPECT_LE(isoslab_last_report(other)->peak_device_bytes, 2 * MiB);
  EXPECT_EQ(uploadedBy(context, large.c, 0), 0U);
}

TEST_P(Sharing, ThreadsTakeAndDropVolumesAtWill) {
  Volume second = randomVolume({33, 20, 17}, ISOSLAB_UINT16, 3);
  second.c.handle = isoslab_new_handle();
  const isoslab_volume *inputs[] = {&volume.c, &second.c};
  const Options options({49.5});
  const Mesh expected[] = {referenceMesh(volume.c, options), referenceMesh(second.c, options)};
  std::vector<std::thread> threads;
  for (int period = 1; period <= 3; period++)
    threads.emplace_back([&, period] {
      Context own(GetParam());
      for (int call = 0; call < 12; call++) {
        const int which = call / period % 2;
        EXPECT_TRUE(sameBytes(own.contour(*inputs[which], options), expected[which]));
        if (call % 5 == period)
          isoslab_release_memory(own);
      }
    });
  for (std::thread &thread : threads)
    thread.join();
}

} // namespace
