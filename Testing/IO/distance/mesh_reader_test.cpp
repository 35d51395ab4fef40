// One box in every format and spelling, and damaged copies of it.
#include "../source_files.h"

#include <isoslab_mesh_reader.h>

#include <algorithm>
#include <cmath>
#include <random>

using namespace source_test;
using std::string;
using std::to_string;

namespace {

using Point = std::array<double, 3>;
using Triangles = std::vector<std::array<Point, 3>>;

const int faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                         {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};

Point corner(int id) {
  return {id & 1 ? 1.5 : -0.25, id & 2 ? 3.0 : 1.0, id & 4 ? 2.0 : -7.0};
}

Triangles box() {
  Triangles triangles;
  for (const auto &face : faces)
    for (int i = 1; i < 3; ++i)
      triangles.push_back({corner(face[0]), corner(face[i]), corner(face[i + 1])});
  return triangles;
}

string words(const Point &point) {
  return to_string(point[0]) + " " + to_string(point[1]) + " " + to_string(point[2]);
}

template <typename Number> string binary(Number number, bool big = false) {
  string bytes = stored(std::vector<Number>{number});
  return big ? string(bytes.rbegin(), bytes.rend()) : bytes;
}

string replaced(string text, const string &from, const string &to) {
  for (size_t at = 0; (at = text.find(from, at)) != string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

string text_stl() {
  string text = "solid a facet of my box\n";
  for (const auto &triangle : box()) {
    text += " facet normal 0 0 0\n  outer loop\n";
    for (const Point &point : triangle)
      text += "   vertex " + words(point) + "\n";
    text += "  endloop\n endfacet\n";
  }
  return text + "endsolid\n";
}

string binary_stl(uint32_t count = 12) {
  string bytes = "solid, as some programs start it" + string(48, ' ') + binary(count);
  for (const auto &triangle : box()) {
    bytes += string(12, '\xff');
    for (const Point &point : triangle)
      bytes += stored(std::vector<float>(point.begin(), point.end()));
    bytes += "\x1f\x7c";
  }
  return bytes;
}

string obj() {
  string text = "# a box\nmtllib my box.mtl\no box\n";
  for (int id = 0; id < 8; ++id)
    text += "v " + words(corner(id)) + " 0.5 0.5 0.5\nvt 0 1\nvn 0 0 1\n";
  for (const auto &face : faces)
    text += "usemtl C:\\paint\\\nf " + to_string(face[0] + 1) + " " + to_string(face[1] + 1) +
            "/1 \\\n" + to_string(face[2] + 1) + "//2 " + to_string(face[3] - 8) + "/1/1 # side\n";
  return text + "l 1 \\\n 2\n";
}

string ply_header(const string &format) {
  return "ply\nformat " + format +
         " 1.0\ncomment element vertex 99\nelement vertex 8\nproperty uchar red\n"
         "property double x\nproperty float32 y\nproperty short z\n"
         "element face 6\nproperty list uchar int vertex_indices\n"
         "property list uchar float texcoord\nelement edge 1\nproperty int vertex1\nend_header\n";
}

string text_ply() {
  string text = ply_header("ascii");
  for (int id = 0; id < 8; ++id)
    text += "10 " + words(corner(id)) + "\n";
  for (const auto &face : faces) {
    text += "4";
    for (const int id : face)
      text += " " + to_string(id);
    text += " 1 0.5\n";
  }
  return text + "7\n";
}

// Its first byte is a line feed.
string ply_body(bool big) {
  string bytes;
  for (int id = 0; id < 8; ++id)
    bytes += "\n" + binary(corner(id)[0], big) + binary<float>(corner(id)[1], big) +
             binary<int16_t>(corner(id)[2], big);
  for (const auto &face : faces) {
    bytes += "\4";
    for (const int id : face)
      bytes += binary(id, big);
    bytes += "\1" + binary(0.5f, big);
  }
  return bytes + binary(7, big);
}

string binary_ply(bool big) {
  return ply_header(big ? "binary_big_endian" : "binary_little_endian") + ply_body(big);
}

std::vector<std::pair<string, string>> every_format() {
  return {{"a.stl", text_stl()},        {"a.obj", obj()},
          {"a.ply", text_ply()},        {"b.STL", binary_stl()},
          {"b.ply", binary_ply(false)}, {"c.Ply", binary_ply(true)}};
}

// Twice the area, seen from above.
double turn(const std::array<Point, 3> &t) {
  return (t[1][0] - t[0][0]) * (t[2][1] - t[0][1]) - (t[1][1] - t[0][1]) * (t[2][0] - t[0][0]);
}

class MeshReader : public InFolder {
protected:
  Triangles read(const string &name, const string &bytes) {
    const isoslab_mesh *mesh = nullptr;
    const isoslab_status status =
        isoslab_mesh_reader_read(reader.get(), write(name, bytes).c_str(), &mesh);
    EXPECT_EQ(status == ISOSLAB_OK, mesh != nullptr);
    if (!mesh)
      throw Refusal(status, isoslab_mesh_reader_error(reader.get()));
    Triangles triangles(mesh->triangle_count);
    for (size_t i = 0; i < 3 * triangles.size(); ++i) {
      const uint64_t id = static_cast<const int64_t *>(mesh->triangles)[i];
      EXPECT_LT(id, mesh->point_count);
      triangles[i / 3][i % 3] = static_cast<const Point *>(mesh->points)[id];
    }
    return triangles;
  }

  testing::AssertionResult rejects(const string &name, const string &bytes, const string &reason,
                                   isoslab_status status = ISOSLAB_ERROR_IO) {
    return refuses([&] { read(name, bytes); }, {name, reason}, status);
  }

  std::unique_ptr<isoslab_mesh_reader, void (*)(isoslab_mesh_reader *)> reader{
      isoslab_mesh_reader_create(), isoslab_mesh_reader_destroy};
};

} // namespace

TEST_F(MeshReader, ReadsEveryFormat) {
  for (const auto &[name, bytes] : every_format())
    EXPECT_EQ(read(name, bytes), box()) << name;
}

TEST_F(MeshReader, ReadsTextAsUsersSaveIt) {
  for (auto [name, text] : every_format()) {
    if (name[0] != 'a')
      continue;
    string upper, little_endian = "\xff\xfe", big_endian = "\xfe\xff";
    for (const char c : replaced(text, "\n", "\r\n")) {
      upper += static_cast<char>(toupper(c));
      little_endian += {c, '\0'};
      big_endian += {'\0', c};
    }
    for (const string &variant :
         {upper, little_endian, big_endian, replaced(text, "\n", "\r"), replaced(text, " ", " \t"),
          "\xef\xbb\xbf" + text, "\n" + text + "\n\x1a", text.substr(0, text.size() - 1)})
      EXPECT_EQ(read(name, variant), box()) << variant;
  }
  EXPECT_EQ(read("a.stl", replaced(text_stl(), ".", ",")), box());
  EXPECT_EQ(read("a.stl", replaced(text_stl(), "0 0 0", "-1.#IND nan 0")), box());
  EXPECT_EQ(read("a.stl", text_stl() + text_stl()).size(), 24u);
}

TEST_F(MeshReader, ReadsBinaryFilesAsProgramsWriteThem) {
  for (const char *line_end : {"\r\n", "\r"})
    EXPECT_EQ(read("a.ply", replaced(ply_header("binary_big_endian"), "\n", line_end) +
                                ply_body(true) + "\n"),
              box());
  EXPECT_EQ(read("a.stl", binary_stl(0)), box());
  EXPECT_EQ(read("a.stl", binary_stl() + "\r\n"), box());
}

TEST_F(MeshReader, StripsKeepTheirSideUp) {
  const Triangles triangles =
      read("a.ply", "ply\nformat ascii 1.0\nelement vertex 6\nproperty int x\nproperty int y\n"
                    "property int z\nelement tristrips 1\nproperty list int int vertex_indices\n"
                    "end_header\n0 0 0 1 0 0 0 1 0 1 1 0 0 2 0 nan 0 0\n9 0 1 2 3 4 -1 0 1 2\n");
  ASSERT_EQ(triangles.size(), 4u);
  for (const auto &triangle : triangles)
    EXPECT_EQ(turn(triangle), 1);
}

TEST_F(MeshReader, ConcaveFacesAreCoveredOnce) {
  std::mt19937 random(1);
  for (int count = 4; count < 60; ++count) {
    string text, face = "f";
    std::vector<Point> star;
    const double sense = count % 2 ? 1 : -1;
    for (int i = 0; i < count; ++i) {
      const double angle = sense * 2 * M_PI * i / count, radius = 100 + random() % 900;
      star.push_back({round(radius * cos(angle)), round(radius * sin(angle)), 5});
      text += "v " + words(star.back()) + "\n";
      face += " " + to_string(i + 1);
    }
    double area = 0, covered = 0;
    for (int i = 0; i < count; ++i)
      area += turn({Point{}, star[i], star[(i + 1) % count]});
    for (const auto &triangle : read("a.obj", text + face)) {
      EXPECT_GE(sense * turn(triangle), 0);
      covered += turn(triangle);
    }
    EXPECT_EQ(covered, area);
  }
}

TEST_F(MeshReader, NamesTheDamage) {
  EXPECT_TRUE(rejects("a.stl", binary_stl(UINT32_MAX), "truncated"));
  EXPECT_TRUE(rejects("a.stl", binary_stl(11), "declares 11 triangles and holds 12"));
  EXPECT_TRUE(rejects("a.stl", replaced(text_stl(), "1.500000", "1.5x"), "line 6 has \"1.5x\""));
  EXPECT_TRUE(rejects("a.stl", replaced(text_stl(), "1.500000", "nan"), "NaN"));
  EXPECT_TRUE(rejects("a.stl", "<html>Not found</html>", "where a facet belongs"));
  EXPECT_TRUE(rejects("a.stl", "solid\nendsolid\n", "no faces"));
  EXPECT_TRUE(rejects("a.ply", replaced(binary_ply(true), "x 8", "x 99999999999999"), "truncated"));
  EXPECT_TRUE(rejects("a.ply", replaced(text_ply(), "face 6", "face 5"), "more than its header"));
  EXPECT_TRUE(rejects("a.ply", replaced(text_ply(), "face 6", "face -6"), "count"));
  EXPECT_TRUE(rejects("a.ply", replaced(text_ply(), "4 0 2", "4 8 2"), "not among its 8"));
  EXPECT_TRUE(rejects("a.ply", replaced(text_ply(), "short z", "short w"), "x, y and z"));
  EXPECT_TRUE(rejects("a.ply", replaced(text_ply(), "ascii", "morse"), "format"));
  EXPECT_TRUE(rejects("a.obj", obj() + "f 1 2 9", "not among its 8"));
  EXPECT_TRUE(rejects("a.obj", obj() + "f 1 2 -9", "not among its 8"));
  EXPECT_TRUE(rejects("a.obj", obj() + "f 0 1 2", "number from 1"));
  EXPECT_TRUE(rejects("a.obj", "v 1 2 3\r\n\r\nf 1 1", "line 3 has a face with only 2"));
  EXPECT_TRUE(rejects("a.obj", obj() + "surf 0 1 0 1 1 2 3 4", "free-form"));
  EXPECT_TRUE(rejects("a.obj", obj() + string(99, '\0'), "no OBJ statement"));
  EXPECT_TRUE(rejects("a.off", obj(), ".stl, .ply, .obj or .vtp", ISOSLAB_ERROR_ARGUMENT));

  string zigzag = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1";
  for (int i = 0; i < ISOSLAB_MAX_CONCAVE_FACE_CORNERS; ++i)
    zigzag += i % 2 ? " 3" : " 2";
  EXPECT_TRUE(rejects("a.obj", zigzag, "concave", ISOSLAB_ERROR_LIMIT));
}

// OBJ has no counts and no end mark, so nothing shows that one was cut between lines.
TEST_F(MeshReader, RefusesEveryTruncation) {
  for (const auto &[name, bytes] : every_format())
    for (size_t size = 0; size + 1 < bytes.size() && name != "a.obj"; ++size)
      if (bytes.substr(size) != "solid\n") { // "end" alone is a spelling of "endsolid"
        EXPECT_TRUE(rejects(name, bytes.substr(0, size), "")) << name << " " << size;
      }
}

TEST_F(MeshReader, SurvivesRandomDamage) {
  std::mt19937 random(2);
  int refused = 0;
  for (const auto &[name, original] : every_format())
    for (int round = 0; round < 400; ++round) {
      string bytes = original;
      for (int i = 0; i <= round % 3; ++i)
        bytes[random() % bytes.size()] =
            round % 2 ? static_cast<char>(random()) : "09- \n"[random() % 5];
      try {
        for (const auto &triangle : read(name, bytes))
          for (const Point &p : triangle)
            ASSERT_TRUE(std::isfinite(p[0]) && std::isfinite(p[1]) && std::isfinite(p[2]));
      } catch (const Refusal &refusal) {
        EXPECT_NE(string(refusal.what()).find(name), string::npos);
        ++refused;
      }
    }
  EXPECT_GT(refused, 400);
}
