// A scratch folder, made-up surfaces, and ways to feed them to a sink.
#ifndef ISOSLAB_TESTING_SINK_SUPPORT_H
#define ISOSLAB_TESTING_SINK_SUPPORT_H

#include <isoslab_sink.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace sink_testing {

using Sink = std::unique_ptr<isoslab_sink, void (*)(isoslab_sink *)>;
using Output = std::unique_ptr<isoslab_output, void (*)(isoslab_output *)>;
using Names = std::set<std::string>;

inline Sink NewSink() {
  return {isoslab_sink_create(), isoslab_sink_destroy};
}
inline Output NewOutput() {
  return {isoslab_output_create(), isoslab_output_destroy};
}

inline bool Contains(const std::string &text, const std::string &part) {
  return text.find(part) != std::string::npos;
}

class InFolder : public testing::Test {
protected:
  void SetUp() override {
    folder_ = testing::TempDir() + "isoslab-sink-XXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string &name) const { return folder_ + "/" + name; }

  Names Listing() const {
    Names names;
    for (const auto &entry : std::filesystem::directory_iterator(folder_))
      names.insert(entry.path().filename());
    return names;
  }

  std::string Contents(const std::string &name) const {
    std::ostringstream text;
    text << std::ifstream(Path(name), std::ios::binary).rdbuf();
    return text.str();
  }

private:
  std::string folder_;
};

struct Surface {
  std::vector<double> points;
  std::vector<float> normals;
  std::vector<int64_t> ids;
};

// Most triangles take nearby points, as a contour's do, and a few take any.
inline Surface RandomSurface(size_t point_count, size_t triangle_count, isoslab_type point_type) {
  std::mt19937_64 random(point_count);
  std::uniform_real_distribution<double> unit(-1.0, 1.0);
  Surface surface;
  for (size_t i = 0; i < 3 * point_count; ++i) {
    const double value = 1000.0 * unit(random);
    surface.points.push_back(point_type == ISOSLAB_FLOAT32 ? static_cast<float>(value) : value);
    surface.normals.push_back(static_cast<float>(unit(random)));
  }
  for (size_t i = 0; i < 3 * triangle_count; ++i) {
    const size_t reach = i % 97 == 0 ? point_count : 700;
    const size_t near = i * point_count / (3 * triangle_count);
    surface.ids.push_back(static_cast<int64_t>((near + random() % reach) % point_count));
  }
  return surface;
}

inline isoslab_status WritePoints(isoslab_sink *sink, size_t number, const Surface &surface,
                                  size_t first, size_t count, isoslab_type type) {
  const double *start = surface.points.data() + 3 * first;
  std::vector<double> doubles(start, start + 3 * count);
  std::vector<float> floats(doubles.begin(), doubles.end());
  std::vector<float> normals(surface.normals.data() + 3 * first,
                             surface.normals.data() + 3 * (first + count));
  isoslab_mesh piece{};
  piece.point_count = count;
  piece.point_type = type;
  piece.points = type == ISOSLAB_FLOAT64 ? static_cast<void *>(doubles.data()) : floats.data();
  piece.normals = normals.data();
  return isoslab_sink_write(sink, number, &piece);
}

inline isoslab_status WriteTriangles(isoslab_sink *sink, size_t number, const Surface &surface,
                                     size_t first, size_t count, isoslab_type type) {
  const int64_t *start = surface.ids.data() + 3 * first;
  std::vector<int64_t> wide(start, start + 3 * count);
  std::vector<int32_t> narrow(wide.begin(), wide.end());
  isoslab_mesh piece{};
  piece.triangle_count = count;
  piece.index_type = type;
  piece.triangles = type == ISOSLAB_INT64 ? static_cast<void *>(wide.data()) : narrow.data();
  return isoslab_sink_write(sink, number, &piece);
}

// Each surface as two pieces. Failures stick, so the caller learns of them when it finishes.
inline void WriteWhole(isoslab_sink *sink, const std::vector<Surface> &surfaces,
                       isoslab_type point_type = ISOSLAB_FLOAT32) {
  for (size_t i = 0; i < surfaces.size(); ++i) {
    WritePoints(sink, i, surfaces[i], 0, surfaces[i].points.size() / 3, point_type);
    WriteTriangles(sink, i, surfaces[i], 0, surfaces[i].ids.size() / 3, ISOSLAB_INT32);
  }
}

// Parsers written from the formats' descriptions. They throw on anything unexpected.
Surface ReadPly(const std::string &bytes);
Surface ReadObj(const std::string &bytes, isoslab_type point_type);
Surface ReadVtp(const std::string &bytes);
std::vector<double> ReadVtpIsovalues(const std::string &bytes);
// One normal and three points for each triangle, and no ids.
Surface ReadStl(const std::string &bytes);

} // namespace sink_testing

#endif
