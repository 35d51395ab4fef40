#include "grids.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace {

// Corner c of a cube lies at (c & 1, c >> 1 & 1, c >> 2). Face 2 * axis + side goes round these.
constexpr int cubeFaces[6][4] = {{0, 2, 6, 4}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                 {2, 3, 7, 6}, {0, 1, 3, 2}, {4, 5, 7, 6}};

Ids pick(const Ids &ids, std::initializer_list<int> places) {
  Ids picked;
  for (int place : places)
    picked.push_back(ids[place]);
  return picked;
}

class Filler {
public:
  Filler(Kind cellKind, int cubesPerAxis, unsigned seed)
      : kind(cellKind), length(cubesPerAxis), random(seed) {
    int n = length + 1;
    for (int i = 0; i < n * n * n; i++) {
      std::array<int, 3> at = {i % n, i / n % n, i / n / n};
      bool isInner = std::all_of(at.begin(), at.end(), [&](int x) { return x > 0 && x < length; });
      addPoint({double(at[0]), double(at[1]), double(at[2])}, isInner);
      bool isMixed = kind == Kind::Mixed || kind == Kind::Collapsed;
      // Faces across z are split in whole columns, which makes room for wedges.
      bool splitsColumn = kind == Kind::Wedges || (isMixed && random() % 3 == 0);
      isSplit.push_back({isMixed && random() % 12 == 0, isMixed && random() % 12 == 0,
                         at[2] > 0 ? isSplit[i % (n * n)][2] : splitsColumn});
    }
    for (int i = 0; i < length * length * length; i++)
      fillCube(i % length, i / length % length, i / length / length);
  }

  Grid shuffled() {
    Ids oldIds(grid.positions.size()), newIds(oldIds.size()), order(grid.types.size());
    std::iota(oldIds.begin(), oldIds.end(), 0);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(oldIds.begin(), oldIds.end(), random);
    std::shuffle(order.begin(), order.end(), random);
    Grid result;
    for (int64_t id : oldIds)
      newIds[id] = result.addPoint(grid.positions[id], grid.samples[id]);
    for (int64_t index : order) {
      Ids ids = grid.cell(index);
      for (int64_t &id : ids)
        id = newIds[id];
      result.addCell(grid.types[index], ids);
    }
    return result;
  }

private:
  int64_t addPoint(Vector position, bool isInner) {
    for (double &x : position)
      x += isInner && kind != Kind::Voxels ? (double(random() % 17) - 8) / 128 : 0;
    return grid.addPoint(position, isInner ? double(random() % 100) : 0);
  }

  void addTetrahedron(Ids ids) {
    std::shuffle(ids.begin(), ids.end(), random);
    add(ISOSLAB_CELL_TETRAHEDRON, ids, {0, 1, 2, 2, 3, 3, 3, 3});
  }

  void addPyramid(Ids ids) {
    std::rotate(ids.begin(), ids.begin() + random() % 4, ids.begin() + 4);
    add(ISOSLAB_CELL_PYRAMID, random() % 2 ? ids : pick(ids, {0, 3, 2, 1, 4}),
        {0, 1, 2, 3, 4, 4, 4, 4});
  }

  void addWedge(Ids ids) {
    for (unsigned turns = random() % 3; turns > 0; turns--)
      ids = pick(ids, {1, 2, 0, 4, 5, 3});
    add(ISOSLAB_CELL_WEDGE, random() % 2 ? ids : pick(ids, {3, 4, 5, 0, 1, 2}),
        {0, 1, 2, 2, 3, 4, 5, 5});
  }

  void addCube(Ids ids) {
    for (int turn = 0; turn < 6; turn++)
      ids =
          random() % 2 ? pick(ids, {0, 2, 4, 6, 1, 3, 5, 7}) : pick(ids, {1, 0, 3, 2, 5, 4, 7, 6});
    if (kind == Kind::Voxels || (kind == Kind::Mixed && random() % 2))
      grid.addCell(ISOSLAB_CELL_VOXEL, ids);
    else
      grid.addCell(ISOSLAB_CELL_HEXAHEDRON, pick(ids, {0, 1, 3, 2, 4, 5, 7, 6}));
  }

  void add(int type, const Ids &ids, std::initializer_list<int> asHexahedron) {
    if (kind == Kind::Collapsed)
      grid.addCell(ISOSLAB_CELL_HEXAHEDRON, pick(ids, asHexahedron));
    else
      grid.addCell(type, ids);
  }

  void fillCube(int x, int y, int z) {
    Ids ids;
    for (int c = 0; c < 8; c++)
      ids.push_back(((z + (c >> 2)) * (length + 1) + y + (c >> 1 & 1)) * (length + 1) + x +
                    (c & 1));
    unsigned splitFaces = 0;
    for (int f = 0; f < 6; f++)
      splitFaces |= unsigned(isSplit[ids[cubeFaces[f][0]]][f / 2]) << f;
    if (kind == Kind::Tetrahedra) {
      for (auto [a, b] : {std::pair{1, 3}, {3, 2}, {2, 6}, {6, 4}, {4, 5}, {5, 1}})
        addTetrahedron(pick(ids, {0, a, b, 7}));
    } else if (splitFaces == 0 && kind != Kind::Pyramids) {
      addCube(ids);
    } else if (splitFaces == 0x30) {
      addWedge(pick(ids, {0, 1, 3, 4, 5, 7}));
      addWedge(pick(ids, {0, 3, 2, 4, 7, 6}));
    } else {
      ids.push_back(addPoint({x + 0.5, y + 0.5, z + 0.5}, true));
      for (int f = 0; f < 6; f++)
        joinToCentre(
            pick(ids, {cubeFaces[f][0], cubeFaces[f][1], cubeFaces[f][2], cubeFaces[f][3], 8}),
            splitFaces >> f & 1);
    }
  }

  void joinToCentre(const Ids &pyramid, bool splits) {
    if (!splits)
      return addPyramid(pyramid);
    addTetrahedron(pick(pyramid, {0, 1, 2, 4}));
    addTetrahedron(pick(pyramid, {0, 2, 3, 4}));
  }

  Kind kind;
  int length;
  std::mt19937 random;
  Grid grid;
  std::vector<std::array<bool, 3>> isSplit; // the faces that have a point as their lowest corner
};

Bytes convert(size_t count, isoslab_type type, const std::function<double(size_t)> &value) {
  return Volume({int64_t(count), 1, 1}, type, [&](int i, int, int) { return value(i); }).bytes;
}

Bytes convert(const Ids &ids, isoslab_type type) {
  return convert(ids.size(), type, [&](size_t i) { return double(ids[i]); });
}

isoslab_array arrayOf(const void *data, isoslab_type type, int components, uint64_t count) {
  isoslab_array array = isoslab_array_defaults();
  array.data = data;
  array.type = type;
  array.component_count = components;
  array.tuple_count = count;
  return array;
}

} // namespace

int64_t Grid::addPoint(const Vector &position, double sample) {
  positions.push_back(position);
  samples.push_back(sample);
  return int64_t(positions.size()) - 1;
}

void Grid::addCell(int type, const Ids &ids) {
  types.push_back(type);
  connectivity.insert(connectivity.end(), ids.begin(), ids.end());
  offsets.push_back(int64_t(connectivity.size()));
}

void Grid::addPolyhedron(const std::vector<Ids> &ownFaces) {
  Ids ids;
  for (const Ids &face : ownFaces)
    for (int64_t id : face)
      if (std::find(ids.begin(), ids.end(), id) == ids.end())
        ids.push_back(id);
  faces[types.size()] = ownFaces;
  addCell(ISOSLAB_CELL_POLYHEDRON, ids);
}

Ids Grid::cell(size_t index) const {
  return {connectivity.begin() + offsets[index], connectivity.begin() + offsets[index + 1]};
}

Grid &Grid::withField(const Field &field) {
  std::transform(positions.begin(), positions.end(), samples.begin(), field);
  return *this;
}

Grid randomGrid(Kind kind, int length, unsigned seed) {
  if (kind >= Kind::Polyhedra)
    return randomOtherGrid(kind, length, seed);
  return Filler(kind, length, seed).shuffled();
}

Grid unitTetrahedron(const std::array<double, 4> &samples) {
  Grid grid;
  grid.addCell(ISOSLAB_CELL_TETRAHEDRON,
               {grid.addPoint({0, 0, 0}, samples[0]), grid.addPoint({1, 0, 0}, samples[1]),
                grid.addPoint({0, 1, 0}, samples[2]), grid.addPoint({0, 0, 1}, samples[3])});
  return grid;
}

Input::Input(const Grid &grid, Format format)
    : connectivity(convert(grid.connectivity, format.indices)),
      offsets(convert(grid.offsets, format.indices)), types(grid.types),
      pointFlags(grid.pointFlags), cellFlags(grid.cellFlags) {
  size_t count = grid.positions.size(), width = format.components;
  positions =
      convert(3 * count, format.positions, [&](size_t i) { return grid.positions[i / 3][i % 3]; });
  samples = convert(width * count, format.samples,
                    [&](size_t i) { return i % width == width - 1 ? grid.samples[i / width] : 7; });
  c.point_count = c.sample_count = count;
  c.positions = positions.data();
  c.position_type = format.positions;
  c.cell_count = c.cell_type_count = types.size();
  c.connectivity = connectivity.data();
  c.connectivity_count = grid.connectivity.size();
  c.offsets = offsets.data();
  c.offset_count = grid.offsets.size();
  c.index_type = format.indices;
  c.cell_types = types.data();
  c.samples = samples.data();
  c.type = format.samples;
  c.component_count = format.components;
  c.component = format.components - 1;
  c.point_flags = pointFlags.empty() ? nullptr : pointFlags.data();
  c.point_flag_count = pointFlags.size();
  c.cell_flags = cellFlags.empty() ? nullptr : cellFlags.data();
  c.cell_flag_count = cellFlags.size();
  if (grid.faces.empty())
    return;

  Ids ids, starts{0}, numbers, firsts{0};
  faceLocations.assign(types.size(), -1);
  for (const auto &[cell, faces] : grid.faces) {
    faceLocations[cell] = int64_t(faceStream.size());
    faceStream.push_back(int64_t(faces.size()));
    firsts.resize(cell + 1, firsts.back());
    for (const Ids &face : faces) {
      faceStream.push_back(int64_t(face.size()));
      faceStream.insert(faceStream.end(), face.begin(), face.end());
      ids.insert(ids.end(), face.begin(), face.end());
      numbers.push_back(int64_t(numbers.size()));
      starts.push_back(int64_t(ids.size()));
    }
    firsts.push_back(int64_t(numbers.size()));
  }
  for (auto [bytes, values] : {std::pair{&faceIds, &ids},
                               {&faceOffsets, &starts},
                               {&cellFaceIds, &numbers},
                               {&cellFaceOffsets, &firsts}})
    *bytes = convert(*values, format.indices);
  c.faces = {numbers.size(), faceIds.data(), ids.size(), faceOffsets.data(), format.indices};
  c.cell_faces = {firsts.size() - 1, cellFaceIds.data(), numbers.size(), cellFaceOffsets.data(),
                  format.indices};
}

Input &Input::withFaceStream() {
  c.faces = c.cell_faces = {};
  c.face_stream = faceStream.data();
  c.face_stream_count = faceStream.size();
  c.face_locations = faceLocations.data();
  c.face_location_count = faceLocations.size();
  return *this;
}

Input &Input::withArrays() {
  counting.resize(std::max(c.point_count, c.cell_count));
  std::iota(counting.begin(), counting.end(), 0);
  arrays = {arrayOf(c.positions, c.position_type, 3, c.point_count),
            arrayOf(counting.data(), ISOSLAB_INT64, 1, c.point_count),
            arrayOf(counting.data(), ISOSLAB_INT64, 1, c.cell_count)};
  arrays[1].nearest = 1;
  c.point_arrays = arrays.data();
  c.point_array_count = 2;
  c.cell_arrays = &arrays[2];
  c.cell_array_count = 1;
  return *this;
}

Input &Input::withHandles() {
  c.handle = isoslab_new_handle();
  c.samples_handle = isoslab_new_handle();
  return *this;
}

Mesh contour(Context &context, const isoslab_unstructured &grid,
             const isoslab_contour_options &options) {
  isoslab_mesh *mesh = nullptr;
  isoslab_status status = isoslab_contour_unstructured(context, &grid, &options, &mesh);
  isoslab_volume sizes = isoslab_volume_defaults();
  sizes.type = grid.type;
  sizes.point_arrays = grid.point_arrays;
  sizes.point_array_count = grid.point_array_count;
  sizes.cell_arrays = grid.cell_arrays;
  sizes.cell_array_count = grid.cell_array_count;
  return context.collect(status, mesh, sizes);
}

Mesh referenceMesh(const isoslab_unstructured &grid, const isoslab_contour_options &options) {
  Context context("reference");
  return contour(context, grid, options);
}

Receiver::Receiver(const isoslab_unstructured &grid, Options &options)
    : surfaces(options.isovalue_count), scalarSize(isoslab_type_size(grid.type)) {
  for (size_t i = 0; i < grid.point_array_count + grid.cell_array_count; i++) {
    const isoslab_array &array = grid.point_arrays[i]; // an Input's cell arrays follow these
    tupleSizes.push_back(isoslab_type_size(array.type) * array.component_count);
  }
  options.write_user = this;
  options.write = [](void *user, size_t surface, const isoslab_mesh *piece) {
    auto *self = static_cast<Receiver *>(user);
    self->surfaces.at(surface).append(*piece, self->scalarSize, self->tupleSizes);
    self->pieceCount++;
    return ISOSLAB_OK;
  };
}
