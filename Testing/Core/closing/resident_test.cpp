// A GPU passes over the blocks of a resident volume that lie on one side of the isovalue.
#include "shells.h"

namespace {

using Ranges = DeviceTest;
FOR_DEVICES(Ranges, "cuda", "opencl");

// Most blocks have one value; a few have one other, in their first or last sample.
Volume terraces(isoslab_type type, int sliceCount) {
  return {{33, 16, sliceCount}, type, [](int x, int y, int z) {
            const int at = x + 33 * (y + 16 * z);
            return at % 1536 == 512 ? 90 : at % 1536 == 1023 ? 0 : 10 + 10 * (at / 700);
          }};
}

TEST_P(Ranges, ChangeNoByteForEveryType) {
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; type++) {
    Volume volume = terraces(isoslab_type(type), 9);
    for (int round = 0; round < 2; round++) {
      volume.c.handle = isoslab_new_handle();
      for (double isovalue : {20.0, 30.0, 5.0, 30.5, 80.0}) {
        Options options({isovalue});
        ASSERT_TRUE(sameBytes(context.contour(volume.c, options), referenceMesh(volume.c, options)))
            << "type " << type << " at " << isovalue;
      }
      const size_t size = isoslab_type_size(volume.c.type);
      std::rotate(volume.bytes.begin(), volume.bytes.begin() + long(2000 * size),
                  volume.bytes.end());
    }
  }
}

TEST_P(Ranges, WithEveryFeatureAtOnce) {
  Volume volume = terraces(ISOSLAB_FLOAT32, 3);
  volume.as<float>()[640] = volume.as<float>()[900] = NAN;
  volume.c.handle = isoslab_new_handle();
  for (isoslab_method method : bothMethods) {
    Options options({15}, method);
    EXPECT_TRUE(sameBytes(context.contour(volume.c, options), referenceMesh(volume.c, options)));
  }
}

} // namespace
