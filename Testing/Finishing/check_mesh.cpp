// Prints as JSON the facts about a mesh, or the change between two and the guarantees that it
// breaks. It reads binary PLY files of triangles, and takes a vertex property Label as the labels.
#include "checker.h"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

namespace {

template <class T> double read_as(std::istream &file) {
  T value{};
  file.read(reinterpret_cast<char *>(&value), sizeof value);
  return double(value);
}

using Read = double (*)(std::istream &);

Read reader_of(const std::string &type) {
  static const std::map<std::string, Read> readers = {
      {"char", read_as<int8_t>},     {"uchar", read_as<uint8_t>}, {"short", read_as<int16_t>},
      {"ushort", read_as<uint16_t>}, {"int", read_as<int32_t>},   {"uint", read_as<uint32_t>},
      {"float", read_as<float>},     {"double", read_as<double>}, {"list", read_as<uint8_t>}};
  return readers.at(type);
}

checker::Mesh read_ply(const char *path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::pair<size_t, std::vector<std::pair<Read, std::string>>>> elements;
  for (std::string line; std::getline(file, line) && line != "end_header";) {
    std::string keyword, second, third;
    std::istringstream(line) >> keyword >> second >> third;
    if (keyword == "element")
      elements.emplace_back().first = std::stoull(third);
    else if (keyword == "property")
      elements.at(elements.size() - 1)
          .second.emplace_back(reader_of(second), second == "list" ? second : third);
  }
  checker::Mesh mesh;
  std::vector<int64_t> labels;
  for (size_t i = 0; i < elements.at(0).first && file; i++) {
    checker::Point &point = mesh.points.emplace_back();
    for (const auto &[read, name] : elements[0].second) {
      const double value = read(file);
      if (name.size() == 1 && name[0] >= 'x' && name[0] <= 'z')
        point[name[0] - 'x'] = value;
      else if (name == "Label")
        labels.push_back(int64_t(value));
    }
  }
  for (size_t i = 0; i < elements.at(1).first && file; i++)
    for (const auto &[read, name] : elements[1].second) {
      const double value = read(file);
      if (name != "list")
        continue;
      if (value != 3)
        throw std::runtime_error("a face is no triangle");
      for (int64_t &id : mesh.triangles.emplace_back())
        id = int64_t(read_as<int32_t>(file));
      if (!labels.empty())
        mesh.labels.push_back(labels.at(mesh.triangles.back()[0]));
    }
  if (!file)
    throw std::runtime_error(std::string(path) + " is not a whole binary PLY file");
  return mesh;
}

void print(const char *name, double value) {
  if (std::isinf(value))
    std::printf("\"%s\": Infinity, ", name);
  else
    std::printf("\"%s\": %.17g, ", name, value);
}

void print(const checker::Mesh &mesh, const checker::Facts &facts) {
  std::printf("{");
  print("triangles", mesh.triangles.size());
  print("components", facts.topology.shells.size());
  print("euler", facts.topology.euler);
  print("open_edges", facts.welded.open_edges.size());
  print("branching_edges", facts.welded.branching_edges.size());
  print("pinched_points", facts.welded.pinched_points.size());
  print("crossings", facts.crossings);
  print("label_crossings", facts.label_crossings);
  print("flat_triangles", facts.flat_triangles);
  print("slivers", facts.slivers);
  print("area", facts.area);
  std::printf("\"volume\": %.17g}", facts.volume);
}

int check(char **paths, double tolerance, const std::vector<checker::Point> &box) {
  const checker::Mesh before = read_ply(paths[0]), after = read_ply(paths[1]);
  const checker::Change change = checker::compare(before, after, box);
  std::printf("{\"before\": ");
  print(before, change.before);
  std::printf(",\n\"after\": ");
  print(after, change.after);
  std::printf(",\n");
  print("distance", change.distance);
  print("border_distance", change.border_distance);
  print("cap_distance", change.cap_distance);
  print("box_edge_distance", change.box_edge_distance);
  std::printf("\"flips\": %lld}\n", static_cast<long long>(change.flips));
  const std::string broken = checker::violations(change, tolerance);
  std::fputs(broken.c_str(), stderr);
  return !broken.empty();
}

} // namespace

int main(int count, char **words) try {
  std::vector<checker::Point> box;
  for (int i = 4; count == 10 && i < count; i += 3)
    box.push_back({std::stod(words[i]), std::stod(words[i + 1]), std::stod(words[i + 2])});
  if (count == 4 || count == 10)
    return check(words + 1, std::stod(words[3]), box);
  if (count != 2)
    throw std::runtime_error(
        "usage: isoslab_check_mesh MESH.ply [AFTER.ply TOLERANCE [X0 Y0 Z0 X1 Y1 Z1]]");
  const checker::Mesh mesh = read_ply(words[1]);
  print(mesh, checker::facts_of(mesh));
  std::printf("\n");
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
