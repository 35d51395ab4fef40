// Dropping components, voxel by voxel against a flood fill.
#include "measured.h"
#include "selected.h"

namespace {

class Selection : public DeviceTest {
protected:
  void expectAsFlooded(const Volume &volume, const Pores &pores, bool onlyLargest, uint64_t least) {
    Bytes result(volume.bytes.size());
    ASSERT_EQ(select_samples(context, &volume.c, &pores, onlyLargest, least, result.data()),
              ISOSLAB_OK)
        << isoslab_error(context);
    Flooded truth(volume, pores);
    size_t largest = 0, wrong = 0, size = isoslab_type_size(volume.c.type);
    for (size_t i = 0; i < truth.components.size(); i++)
      largest = truth.components[i].voxels > truth.components[largest].voxels ? i : largest;
    for (size_t at = 0; at < volume.sampleCount(); at++) {
      const uint32_t label = truth.labels[at];
      const double value = valueAt(result.data(), volume.c.type, at);
      if (label &&
          (truth.components[label - 1].voxels < least || (onlyLargest && label != largest + 1)))
        wrong += (value >= pores.threshold) == (pores.pore == ISOSLAB_PHASE_ABOVE) ||
                 std::abs(value - pores.threshold) > 1;
      else
        wrong += memcmp(&result[at * size], &volume.bytes[at * size], size) != 0;
    }
    EXPECT_EQ(wrong, 0u);
  }
};
FOR_ALL_DEVICES(Selection);

TEST_P(Selection, RandomVolumesLoseJustTheRightVoxels) {
  std::mt19937 random(8);
  for (unsigned seed = 0; seed < 40; seed++) {
    SCOPED_TRACE(seed);
    Volume volume = streakyVolume({int64_t(1 + random() % 140), int64_t(1 + random() % 9), 11},
                                  isoslab_type(seed % 10), seed, seed % 3 ? 1 : 25);
    Bytes flags = randomFlags(volume.sampleCount(), seed);
    volume.c.point_flags = seed % 7 < 2 ? flags.data() : nullptr;
    const bool isAbove = random() % 2, joinsCorners = random() % 2;
    const double share = joinsCorners ? 10 : 28.5;
    Pores pores(isAbove ? 100 - share : share, bothPhases[isAbove], joinsCorners ? 26 : 6);
    pores.slices_per_slab = random() % 4;
    expectAsFlooded(volume, pores, seed % 4 < 2, seed % 4 ? random() % 30 : 0);
  }
}

TEST_P(Selection, OfEqualsTheFirstIsKeptEvenIfItEndsLast) {
  Volume bars({9, 3, 8}, ISOSLAB_UINT8, [](int x, int y, int z) {
    return (x == 0 && y == 0) || (x > 0 && y == 2 && z == 1);
  });
  expectAsFlooded(bars, Pores(0.5, ISOSLAB_PHASE_ABOVE), true, 0);
}

TEST_P(Selection, WithEveryFeatureAtOnce) {
  Pores pores(25);
  pores.slices_per_slab = 2;
  expectAsFlooded(streakyVolume({35, 4, 6}, ISOSLAB_UINT16, 1, 2), pores, true, 2);
}

} // namespace
