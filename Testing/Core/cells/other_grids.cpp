// Grids of polyhedra, prisms and quadratic cells.
#include "grids.h"

#include <algorithm>
#include <random>

namespace {

using Lists = std::vector<Ids>;

Lists pick(const Ids &ids, Lists places) {
  for (Ids &list : places)
    for (int64_t &place : list)
      place = ids[place];
  return places;
}

Ids sorted(Ids ids) {
  std::sort(ids.begin(), ids.end());
  return ids;
}

Grid pointsOf(const Grid &grid) {
  Grid points;
  points.positions = grid.positions;
  points.samples = grid.samples;
  return points;
}

// With a voxel's corners in a hexahedron's order.
Ids cornersOf(const Grid &grid, size_t cell) {
  Ids ids = grid.cell(cell);
  return grid.types[cell] == ISOSLAB_CELL_VOXEL ? pick(ids, {{0, 1, 3, 2, 4, 5, 7, 6}})[0] : ids;
}

Lists facesOf(const Ids &ids) {
  if (ids.size() == 4)
    return pick(ids, {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}});
  if (ids.size() == 5)
    return pick(ids, {{0, 3, 2, 1}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}});
  return prismFaces(ids);
}

void addScrambled(Grid &grid, Lists faces, std::mt19937 &random) {
  for (Ids &face : faces) {
    std::rotate(face.begin(), face.begin() + ptrdiff_t(random() % face.size()), face.end());
    if (random() % 2)
      std::reverse(face.begin(), face.end());
  }
  std::shuffle(faces.begin(), faces.end(), random);
  grid.addPolyhedron(faces);
}

Grid joinPairs(const Grid &linear, std::mt19937 &random) {
  std::map<Ids, std::vector<size_t>> owners;
  for (size_t cell = 0; cell < linear.types.size(); cell++)
    for (const Ids &face : facesOf(cornersOf(linear, cell)))
      owners[sorted(face)].push_back(cell);
  Grid grid = pointsOf(linear);
  std::vector<bool> isTaken(linear.types.size());
  for (const auto &[shared, cells] : owners) {
    if (isTaken[cells.front()] || isTaken[cells.back()] || random() % 4)
      continue;
    Lists faces;
    for (size_t cell : cells) {
      isTaken[cell] = true;
      for (const Ids &face : facesOf(cornersOf(linear, cell)))
        if (cells.size() == 1 || sorted(face) != shared)
          faces.push_back(face);
    }
    addScrambled(grid, faces, random);
  }
  for (size_t cell = 0; cell < linear.types.size(); cell++)
    if (!isTaken[cell])
      grid.addCell(linear.types[cell], linear.cell(cell));
  return grid;
}

// Covers a square with polygons. A block of 2 x 2 has its points in rows, from 0 to 8.
Lists tileSquare(int64_t length, std::mt19937 &random) {
  const Lists blocks[] = {{{0, 1, 2, 5, 4, 3}, {3, 4, 5, 8, 7, 6}},
                          {{0, 1, 2, 5, 4, 7, 6, 3}, {4, 5, 8, 7}},
                          {{0, 1, 5, 4, 3}, {1, 2, 5}, {3, 4, 7, 6}, {4, 5, 8, 7}},
                          {{0, 1, 2, 4, 3}, {2, 5, 8, 7, 4}, {3, 4, 7, 6}}};
  Lists polygons;
  for (int64_t y = 0; y < length; y += 2)
    for (int64_t x = 0; x < length; x += 2) {
      Ids ids;
      for (int64_t i = 0; i < 9; i++)
        ids.push_back((y + i / 3) * (length + 1) + x + i % 3);
      for (const Ids &polygon : pick(ids, blocks[random() % 4]))
        polygons.push_back(polygon);
    }
  return polygons;
}

// `length` is even. Points move only within their layer, and alike in all, so faces stay flat.
Grid columns(int64_t length, std::mt19937 &random) {
  Grid grid;
  int64_t n = length + 1;
  for (int64_t i = 0; i < n * n * n; i++) {
    int64_t x = i % n, y = i / n % n, z = i / n / n;
    bool isInner = x % length && y % length;
    double shift = isInner ? double((7 * x + 3 * y) % 5 - 2) / 16 : 0;
    grid.addPoint({double(x) + shift, double(y) - shift / 2, double(z)},
                  isInner && z % length ? double(random() % 100) : 0);
  }
  for (const Ids &polygon : tileSquare(length, random))
    for (int64_t z = 0; z < length; z++) {
      Ids ids;
      for (int64_t end = 0, isMirrored = int64_t(random() % 2); end < 2; end++)
        for (int64_t id : polygon)
          ids.push_back(id + (z + (end ^ isMirrored)) * n * n);
      if (polygon.size() > 6 || random() % 4 == 0)
        addScrambled(grid, prismFaces(ids), random);
      else
        grid.addCell(std::array{13, 12, 15, 16}.at(polygon.size() - 3), ids);
    }
  return grid;
}

struct Raised {
  int type;
  Lists between; // the corners that each further point lies between
};

// clang-format off
Raised raised(size_t cornerCount, bool hasCentres) {
  const std::map<size_t, std::array<Raised, 2>> kinds = {
      {4, {{{24, {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}}, {24, {}}}}},
      {5, {{{27, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 4}, {1, 4}, {2, 4}, {3, 4}}},
            {37, {{0, 1, 2, 3}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}, {0, 1, 2, 3, 4}}}}}},
      {6, {{{26, {{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}, {0, 3}, {1, 4}, {2, 5}}},
            {32, {{0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}}}}}},
      {8, {{{25, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6}, {6, 7}, {7, 4}, {0, 4}, {1, 5},
                  {2, 6}, {3, 7}}},
            {29, {{0, 3, 7, 4}, {1, 2, 6, 5}, {0, 1, 5, 4}, {3, 2, 6, 7}, {0, 1, 2, 3}, {4, 5, 6, 7},
                  {0, 1, 2, 3, 4, 5, 6, 7}}}}}}};
  // clang-format on
  auto [kind, centres] = kinds.at(cornerCount);
  if (hasCentres) {
    kind.type = centres.type;
    kind.between.insert(kind.between.end(), centres.between.begin(), centres.between.end());
  }
  return kind;
}

Grid raise(const Grid &linear, double length, bool hasCentres, std::mt19937 &random) {
  Grid grid = pointsOf(linear);
  std::map<Ids, int64_t> added;
  for (size_t cell = 0; cell < linear.types.size(); cell++) {
    Ids ids = cornersOf(linear, cell);
    Raised kind = raised(ids.size(), hasCentres);
    for (const Ids &corners : pick(ids, kind.between)) {
      auto [entry, isNew] = added.emplace(sorted(corners), grid.positions.size());
      ids.push_back(entry->second);
      if (!isNew)
        continue;
      Vector mean{};
      bool isInner = true;
      for (size_t axis = 0; axis < 3; axis++) {
        for (int64_t id : corners)
          mean[axis] += linear.positions[id][axis];
        mean[axis] /= double(corners.size());
        isInner &= mean[axis] > 0 && mean[axis] < length;
      }
      grid.addPoint(mean, isInner ? double(random() % 100) : 0);
    }
    grid.addCell(kind.type, ids);
  }
  return grid;
}

} // namespace

std::vector<Ids> prismFaces(const Ids &ids) {
  auto n = int64_t(ids.size() / 2);
  Lists faces(2);
  for (int64_t i = 0; i < n; i++) {
    faces[0].push_back(n - 1 - i);
    faces[1].push_back(n + i);
    faces.push_back({i, (i + 1) % n, (i + 1) % n + n, i + n});
  }
  return pick(ids, faces);
}

Grid randomOtherGrid(Kind kind, int length, unsigned seed) {
  std::mt19937 random(seed);
  if (kind == Kind::Prisms)
    return columns(length, random);
  Grid linear = randomGrid(Kind::Mixed, length, seed);
  return kind == Kind::Polyhedra ? joinPairs(linear, random)
                                 : raise(linear, length, kind == Kind::Biquadratic, random);
}
