#include "sink_support.h"

#include <stdexcept>

namespace sink_testing {
namespace {

void Require(bool condition, const std::string &what) {
  if (!condition)
    throw std::runtime_error("malformed file: " + what);
}

class Cursor {
public:
  Cursor(std::string bytes, size_t offset) : bytes_(std::move(bytes)), offset_(offset) {}
  bool AtEnd() const { return offset_ == bytes_.size(); }

  template <typename Stored> Stored Take() {
    Require(offset_ + sizeof(Stored) <= bytes_.size(), "it ends early");
    Stored value;
    memcpy(&value, bytes_.data() + offset_, sizeof value);
    offset_ += sizeof value;
    return value;
  }

  template <typename Stored, typename Kept> void Append(size_t count, std::vector<Kept> &values) {
    for (size_t i = 0; i < count; ++i)
      values.push_back(Take<Stored>());
  }

private:
  std::string bytes_;
  size_t offset_;
};

size_t After(const std::string &text, const std::string &marker, size_t from = 0) {
  const size_t at = text.find(marker, from);
  Require(at != std::string::npos, "no " + marker);
  return at + marker.size();
}

size_t NumberAfter(const std::string &text, const std::string &marker) {
  return std::stoull(text.substr(After(text, marker), 24));
}

std::string DecodeBase64(const std::string &text) {
  const std::string alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  Require(text.size() % 4 == 0, "base64 of a wrong length");
  std::string bytes;
  uint32_t bits = 0;
  int bit_count = 0;
  for (const char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t value = alphabet.find(letter);
    if (value == std::string::npos)
      Require(false, "a letter that is not base64");
    bits = bits << 6 | static_cast<uint32_t>(value);
    bit_count += 6;
    if (bit_count >= 8) {
      bit_count -= 8;
      bytes.push_back(static_cast<char>(bits >> bit_count));
    }
  }
  return bytes;
}

template <typename Narrow, typename Wide>
std::vector<Wide> ReadVtpArray(const std::string &bytes, const std::string &name, size_t count) {
  const size_t tag = After(bytes, "Name=\"" + name + "\"");
  const bool is_wide = Contains(bytes.substr(bytes.rfind('<', tag), 28), "64\"");
  const size_t start = After(bytes, "\"binary\">\n", tag);
  Cursor cursor(DecodeBase64(bytes.substr(start, bytes.find('\n', start) - start)), 0);
  Require(cursor.Take<uint64_t>() == count * (is_wide ? 8 : 4), "the size of " + name);
  std::vector<Wide> values;
  is_wide ? cursor.Append<Wide>(count, values) : cursor.Append<Narrow>(count, values);
  Require(cursor.AtEnd(), "bytes after " + name);
  return values;
}

} // namespace

Surface ReadPly(const std::string &bytes) {
  const std::string head = bytes.substr(0, After(bytes, "end_header\n"));
  Require(head.rfind("ply\nformat binary_little_endian 1.0\n", 0) == 0, "the first lines");
  Cursor cursor(bytes, head.size());
  Surface mesh;
  const bool is_double = Contains(head, "property double x");
  const size_t normal_size = Contains(head, "property float nx") ? 3 : 0;
  for (size_t left = NumberAfter(head, "\nelement vertex "); left > 0; --left) {
    is_double ? cursor.Append<double>(3, mesh.points) : cursor.Append<float>(3, mesh.points);
    cursor.Append<float>(normal_size, mesh.normals);
  }
  for (size_t left = NumberAfter(head, "\nelement face "); left > 0; --left)
    cursor.Append<int32_t>(cursor.Take<uint8_t>(), mesh.ids);
  Require(cursor.AtEnd(), "bytes after the faces");
  return mesh;
}

Surface ReadStl(const std::string &bytes) {
  Require(bytes.rfind("solid", 0) != 0, "it looks like text");
  Cursor cursor(bytes, 80);
  Surface mesh;
  for (auto left = cursor.Take<uint32_t>(); left > 0; --left) {
    cursor.Append<float>(3, mesh.normals);
    cursor.Append<float>(9, mesh.points);
    Require(cursor.Take<uint16_t>() == 0, "an attribute");
  }
  Require(cursor.AtEnd(), "bytes after the facets");
  return mesh;
}

Surface ReadObj(const std::string &bytes, isoslab_type point_type) {
  Require(bytes.rfind("# ", 0) == 0, "the first line");
  std::istringstream words(bytes.substr(After(bytes, "\n")));
  Surface mesh;
  for (std::string kind, word; words >> kind;) {
    for (int i = 0; i < 3 && words >> word; ++i) {
      char *end = nullptr;
      if (kind == "vn")
        mesh.normals.push_back(strtof(word.c_str(), &end));
      else if (kind == "v")
        mesh.points.push_back(point_type == ISOSLAB_FLOAT64 ? strtod(word.c_str(), &end)
                                                            : strtof(word.c_str(), &end));
      else
        mesh.ids.push_back(strtoll(word.c_str(), &end, 10) - 1);
      const bool names_normal = kind == "f" && !mesh.normals.empty();
      Require(end == (names_normal ? "//" + std::to_string(mesh.ids.back() + 1) : ""), word);
    }
  }
  return mesh;
}

Surface ReadVtp(const std::string &bytes) {
  const size_t point_count = NumberAfter(bytes, "NumberOfPoints=\"");
  const size_t triangle_count = NumberAfter(bytes, "NumberOfPolys=\"");
  Surface mesh;
  mesh.points = ReadVtpArray<float, double>(bytes, "Points", 3 * point_count);
  if (Contains(bytes, "Normals=\"Normals\"")) {
    const auto normals = ReadVtpArray<float, double>(bytes, "Normals", 3 * point_count);
    mesh.normals.assign(normals.begin(), normals.end());
  }
  mesh.ids = ReadVtpArray<int32_t, int64_t>(bytes, "connectivity", 3 * triangle_count);
  int64_t expected = 0;
  for (const int64_t offset : ReadVtpArray<int32_t, int64_t>(bytes, "offsets", triangle_count)) {
    expected += 3;
    Require(offset == expected, "an offset");
  }
  Require(Contains(bytes, "</VTKFile>\n"), "no end");
  return mesh;
}

std::vector<double> ReadVtpIsovalues(const std::string &bytes) {
  return ReadVtpArray<float, double>(bytes, "Isovalue", NumberAfter(bytes, "NumberOfPoints=\""));
}

} // namespace sink_testing
