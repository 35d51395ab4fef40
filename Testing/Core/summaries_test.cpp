// Magnitudes, checksums and the winding of a surface that other code has contoured.
#include <isoslab.h>

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <set>
#include <vector>

namespace {

class Summaries : public testing::Test {
protected:
  std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> owner{isoslab_context_create(),
                                                                      isoslab_context_destroy};
  isoslab_context *context = owner.get();
};

TEST_F(Summaries, MagnitudesCoverEveryPartAndDoNotOverflow) {
  const size_t count = 200001;
  std::vector<int32_t> pairs;
  std::vector<double> expected, found(count);
  for (int32_t i = 0; i < static_cast<int32_t>(count); i++) {
    pairs.insert(pairs.end(), {3 * i, -4 * i});
    expected.push_back(5.0 * i);
  }
  ASSERT_TRUE(
      isoslab_find_magnitudes(context, pairs.data(), ISOSLAB_INT32, count, 2, found.data()));
  EXPECT_EQ(found, expected);
  const float huge[] = {0x1p100f, 0x2p100f, -0x2p100f};
  float length = 0;
  EXPECT_FALSE(isoslab_find_magnitudes(context, huge, ISOSLAB_FLOAT32, 1, 0, &length));
  EXPECT_FALSE(isoslab_find_magnitudes(context, nullptr, ISOSLAB_FLOAT32, 1, 3, &length));
  ASSERT_TRUE(isoslab_find_magnitudes(context, huge, ISOSLAB_FLOAT32, 1, 3, &length));
  EXPECT_EQ(length, 0x3p100f);
}

TEST_F(Summaries, AChecksumChangesWithEveryEditButNotWithTheThreads) {
  const size_t size = (3 << 20) + 13;
  std::vector<uint8_t> bytes(size);
  const uint64_t ofZeros = isoslab_checksum(context, bytes.data(), size);
  std::set<uint64_t> seen{ofZeros, isoslab_checksum(context, bytes.data(), size - 1)};
  for (size_t at : {size_t{0}, size_t{7}, size_t{8}, size_t{32}, size_t{1} << 20, size - 1}) {
    bytes[at] = 128;
    EXPECT_TRUE(seen.insert(isoslab_checksum(context, bytes.data(), size)).second) << at;
    bytes[at] = 0;
  }
  EXPECT_EQ(seen.size(), 8U);
  for (int threads : {1, 3}) {
    isoslab_set_threads(context, threads);
    EXPECT_EQ(isoslab_checksum(context, bytes.data(), size), ofZeros);
  }
}

// The field is 2 z, and the surface at 0.5 cuts three upright edges a quarter of the way up.
TEST(Winding, TrianglesFaceLowerValuesWithTheFieldsGradient) {
  const double ends[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1};
  const double samples[] = {0, 0, 0, 2, 2, 2}, centre[] = {0.5, 0.5, 0.5};
  const double points[] = {0, 0, 0.25, 1, 0, 0.25, 0, 1, 0.25};
  constexpr int size = 3 * ISOSLAB_SLOPE_COMPONENTS;
  double atEnds[2 * size], slopes[size];
  isoslab_make_slopes(ends, samples, 6, centre, 0.5, atEnds);
  for (int i = 0; i < size; i++)
    slopes[i] = 0.75 * atEnds[i] + 0.25 * atEnds[size + i];
  using Ids = std::array<int64_t, 3>;
  std::array<float, 9> normals{}, gradients{};
  const auto orient = [&](Ids &ids) {
    return isoslab_orient_surface(points, slopes, 3, ids.data(), 1, normals.data(),
                                  gradients.data());
  };
  for (Ids ids : {Ids{0, 1, 2}, Ids{2, 1, 0}}) {
    ASSERT_EQ(orient(ids), ISOSLAB_OK);
    EXPECT_EQ(ids, (Ids{2, 1, 0}));
    EXPECT_EQ(normals, (std::array<float, 9>{0, 0, -1, 0, 0, -1, 0, 0, -1}));
    EXPECT_EQ(gradients, (std::array<float, 9>{0, 0, 2, 0, 0, 2, 0, 0, 2}));
  }
  Ids beyond{0, 1, 3};
  EXPECT_EQ(orient(beyond), ISOSLAB_ERROR_ARGUMENT);
}

} // namespace
