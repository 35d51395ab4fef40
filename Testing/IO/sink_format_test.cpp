// What the sinks write, read back by the parsers of sink_readers.cpp.
#include "sink_support.h"

#include <cmath>
#include <limits>

namespace sink_testing {
namespace {

isoslab_sink_options OptionsFor(size_t surface_count) {
  isoslab_sink_options options = isoslab_sink_defaults();
  options.surface_count = surface_count;
  options.with_normals = 1;
  return options;
}

Surface Join(const std::vector<Surface> &surfaces) {
  Surface mesh;
  for (const Surface &surface : surfaces) {
    for (const int64_t id : surface.ids)
      mesh.ids.push_back(id + static_cast<int64_t>(mesh.points.size() / 3));
    mesh.points.insert(mesh.points.end(), surface.points.begin(), surface.points.end());
    mesh.normals.insert(mesh.normals.end(), surface.normals.begin(), surface.normals.end());
  }
  return mesh;
}

// Pieces of random sizes, surfaces and index types, with triangles often ahead of their points.
void WriteShuffled(isoslab_sink *sink, const std::vector<Surface> &surfaces, isoslab_type type,
                   size_t largest_piece) {
  std::mt19937_64 random(largest_piece);
  std::vector<size_t> written(2 * surfaces.size());
  const Surface whole = Join(surfaces);
  for (size_t left = (whole.points.size() + whole.ids.size()) / 3; left > 0;) {
    const size_t list = random() % written.size();
    const Surface &surface = surfaces[list / 2];
    const size_t total = (list % 2 ? surface.ids.size() : surface.points.size()) / 3;
    const size_t count = std::min<size_t>(total - written[list], random() % (largest_piece + 1));
    const isoslab_type index_type = random() % 4 ? ISOSLAB_INT32 : ISOSLAB_INT64;
    ASSERT_EQ(list % 2 ? WriteTriangles(sink, list / 2, surface, written[list], count, index_type)
                       : WritePoints(sink, list / 2, surface, written[list], count, type),
              ISOSLAB_OK);
    written[list] += count;
    left -= count;
  }
}

class SinkFiles : public InFolder {
protected:
  // With largest_piece 0, surfaces go in whole.
  std::string Written(const std::string &name, const std::vector<Surface> &surfaces,
                      const isoslab_sink_options &options, isoslab_type type = ISOSLAB_FLOAT32,
                      size_t largest_piece = 0) {
    EXPECT_EQ(isoslab_sink_open(sink_.get(), Path(name).c_str(), &options), ISOSLAB_OK);
    if (largest_piece == 0)
      WriteWhole(sink_.get(), surfaces, type);
    else
      WriteShuffled(sink_.get(), surfaces, type, largest_piece);
    EXPECT_EQ(isoslab_sink_finish(sink_.get()), ISOSLAB_OK) << isoslab_sink_error(sink_.get());
    return Contents(name);
  }

private:
  Sink sink_ = NewSink(); // reused, as a series would
};

class SinkFormat : public SinkFiles,
                   public testing::WithParamInterface<std::tuple<const char *, isoslab_type>> {
protected:
  static std::string Extension() { return std::get<0>(GetParam()); }
  static isoslab_type PointType() { return std::get<1>(GetParam()); }

  static std::vector<Surface> Surfaces() {
    return {RandomSurface(17001, 33002, PointType()), Surface{}, RandomSurface(1, 1, PointType()),
            RandomSurface(15000, 12345, PointType()), Surface{}};
  }

  void ExpectRoundTrip(const std::vector<Surface> &surfaces, bool with_normals) {
    isoslab_sink_options options = OptionsFor(surfaces.size());
    options.with_normals = with_normals;
    options.thread_count = 3;
    const std::string bytes = Written("mesh." + Extension(), surfaces, options, PointType());
    const Surface expected = Join(surfaces);
    if (Extension() == "stl") {
      std::vector<double> corners;
      for (size_t i = 0; i < 3 * expected.ids.size(); ++i)
        corners.push_back(static_cast<float>(expected.points[3 * expected.ids[i / 3] + i % 3]));
      EXPECT_TRUE(ReadStl(bytes).points == corners);
      return;
    }
    const Surface mesh = Extension() == "ply"   ? ReadPly(bytes)
                         : Extension() == "obj" ? ReadObj(bytes, PointType())
                                                : ReadVtp(bytes);
    EXPECT_TRUE(mesh.points == expected.points);
    EXPECT_TRUE(mesh.normals == (with_normals ? expected.normals : std::vector<float>()));
    EXPECT_TRUE(mesh.ids == expected.ids);
  }
};

TEST_P(SinkFormat, HoldsItsSurfacesInOrder) {
  ExpectRoundTrip(Surfaces(), true);
}

TEST_P(SinkFormat, HoldsAMeshWithoutNormalsAfterAnEmptySurface) {
  ExpectRoundTrip({Surface{}, RandomSurface(50, 70, PointType())}, false);
}

TEST_P(SinkFormat, HoldsTinyAndEmptyMeshes) {
  for (size_t count = 0; count < 4; ++count)
    ExpectRoundTrip({RandomSurface(count, count, PointType())}, true);
}

TEST_P(SinkFormat, HoldsThousandsOfSurfaces) {
  ExpectRoundTrip(std::vector<Surface>(3000, RandomSurface(3, 2, PointType())), true);
}

TEST_P(SinkFormat, BytesDependOnTheMeshAlone) {
  const std::vector<Surface> surfaces = Surfaces();
  const std::string name = "mesh." + Extension();
  isoslab_sink_options options = OptionsFor(surfaces.size());
  const std::string expected = Written(name, surfaces, options, PointType());
  const uint64_t least = isoslab_sink_minimum_bytes(surfaces.size());
  const struct {
    uint64_t memory_bytes;
    int thread_count;
    size_t largest_piece;
  } ways[] = {{least, 1, 0}, {least + 100000, 2, 40}, {4 << 20, 4, 9000}, {0, 64, 5000}};
  for (const auto &way : ways) {
    options.memory_bytes = way.memory_bytes;
    options.thread_count = way.thread_count;
    EXPECT_TRUE(Written(name, surfaces, options, PointType(), way.largest_piece) == expected)
        << way.memory_bytes << " bytes";
  }
  EXPECT_EQ(Listing(), Names{name});
}

INSTANTIATE_TEST_SUITE_P(All, SinkFormat,
                         testing::Combine(testing::Values("ply", "stl", "obj", "vtp"),
                                          testing::Values(ISOSLAB_FLOAT32, ISOSLAB_FLOAT64)),
                         [](const auto &each) {
                           return std::string(std::get<0>(each.param)) + "_" +
                                  isoslab_type_name(std::get<1>(each.param));
                         });

TEST_F(SinkFiles, StlNormalsFollowTheWindingAndAreZeroWithoutArea) {
  const Surface surface{
      {0, 0, 0, 5, 0, 0, 0, 7, 0}, std::vector<float>(9), {0, 1, 2, 0, 2, 1, 0, 1, 1}};
  EXPECT_EQ(ReadStl(Written("a.STL", {surface}, OptionsFor(1))).normals,
            (std::vector<float>{0, 0, 1, 0, 0, -1, 0, 0, 0}));
}

TEST_F(SinkFiles, VtpHoldsWideIdsAndIsovalues) {
  const std::vector<Surface> surfaces = {RandomSurface(5000, 9000, ISOSLAB_FLOAT32), Surface{},
                                         RandomSurface(7, 5, ISOSLAB_FLOAT32)};
  const double isovalues[] = {0.1, 2.0, -3e300};
  isoslab_sink_options options = OptionsFor(3);
  options.isovalues = isovalues;
  options.wide_indices = 1;
  const std::string bytes = Written("a.vtp", surfaces, options);
  EXPECT_TRUE(Contains(bytes, "type=\"Int64\" Name=\"connectivity\""));
  EXPECT_TRUE(ReadVtp(bytes).ids == Join(surfaces).ids);
  std::vector<double> expected(5000, 0.1);
  expected.resize(5007, -3e300);
  EXPECT_TRUE(ReadVtpIsovalues(bytes) == expected);
}

TEST_F(SinkFiles, ObjNumbersAreAsShortAsTheyCanBe) {
  const Surface surface{
      {0.1, -0.0, 1000, 99.99999, 0.5, 1.0 / 3}, {1, 0, -1e-5F, 0, 0, 0.7F}, {0, 1, 1}};
  EXPECT_EQ(Written("a.obj", {surface}, OptionsFor(1)),
            "# Isoslab\nv 0.1 -0 1000\nvn 1 0 -0.00001\nv 99.99999 0.5 0.33333334\nvn 0 0 0.7\n"
            "f 1//1 2//2 2//2\n");
}

// Every exponent, with the mantissas at which the gaps between numbers change, and random ones.
template <typename Real> Surface NumbersOfEveryMagnitude() {
  using Limits = std::numeric_limits<Real>;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<Real> mantissa(1, 2);
  Surface surface;
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    const Real base = std::ldexp(Real{1}, power);
    surface.points.insert(surface.points.end(), {base, std::nextafter(base, Real{0}),
                                                 -std::nextafter(base, Limits::max())});
    for (int i = 0; i < (std::abs(power) < 70 ? 600 : 3); ++i)
      surface.points.push_back(std::ldexp(mantissa(random), power));
  }
  surface.normals.resize(surface.points.size());
  return surface;
}

TEST_F(SinkFiles, ObjNumbersReadBackExactly) {
  for (const isoslab_type type : {ISOSLAB_FLOAT32, ISOSLAB_FLOAT64}) {
    const Surface surface = type == ISOSLAB_FLOAT32 ? NumbersOfEveryMagnitude<float>()
                                                    : NumbersOfEveryMagnitude<double>();
    EXPECT_TRUE(ReadObj(Written("a.obj", {surface}, OptionsFor(1), type), type).points ==
                surface.points);
  }
}

} // namespace
} // namespace sink_testing
