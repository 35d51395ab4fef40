#include "fields.h"

#include "Core/post.h"

#include <numeric>
#include <random>

isoslab_volume gridOf(Dims dims, Vector spacing) {
  isoslab_volume grid = isoslab_volume_defaults();
  std::copy(dims.begin(), dims.end(), grid.dims);
  setSpacing(grid, spacing);
  return grid;
}

Volume oneNode(Dims dims, Dims at) {
  return {dims, ISOSLAB_UINT8, [&](int x, int y, int z) { return Dims{x, y, z} == at; }};
}

isoslab_distance_options Surface::options() const {
  isoslab_distance_options result =
      from(triangles.empty() ? ISOSLAB_FROM_POINTS : ISOSLAB_FROM_MESH);
  result.points = points.data();
  result.point_count = points.size();
  result.point_type = ISOSLAB_FLOAT64;
  result.triangles = triangles.data();
  result.triangle_count = triangles.size();
  return result;
}

void Surface::addBox(Vector low, Vector high) {
  const auto first = static_cast<int32_t>(points.size());
  for (int i = 0; i < 8; i++)
    points.push_back({(i & 1 ? high : low)[0], (i & 2 ? high : low)[1], (i & 4 ? high : low)[2]});
  const int faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                           {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
  for (const auto &face : faces)
    for (int half = 1; half < 3; half++)
      triangles.push_back({first + face[0], first + face[half], first + face[half + 1]});
}

// As modellers make it: the seam's vertices are there twice, and the poles' many times.
Surface sphereSurface(Vector centre, double radius, int rings) {
  Surface sphere;
  const int around = 2 * rings + 1;
  for (int ring = 0; ring <= rings; ring++)
    for (int step = 0; step < around; step++) {
      const double down = M_PI * ring / rings, turn = M_PI * step / rings;
      sphere.points.push_back({centre[0] + radius * sin(down) * cos(turn),
                               centre[1] + radius * sin(down) * sin(turn),
                               centre[2] + radius * cos(down)});
      const int at = ring * around + step;
      if (ring < rings && step + 1 < around) {
        sphere.triangles.push_back({at, at + around, at + around + 1});
        sphere.triangles.push_back({at, at + around + 1, at + 1});
      }
    }
  return sphere;
}

namespace {

// Blobs of whole numbers from 0 to 99, most of them 0, with both ends of the range present.
Volume blobs(Dims dims, isoslab_type type, unsigned seed) {
  return {
      dims,
      type,
      [=](int x, int y, int z) {
        const double wave =
            sin(x * 0.31 + seed) + sin(y * 0.43 + 2 * seed) + sin(z * 0.37 + x * 0.1);
        if (x == 0 && y == 0 && z == 0)
          return 0.0;
        return Dims{x + 1, y + 1, z + 1} == dims ? 99 : std::max(0.0, std::floor(wave * 40 - 30));
      },
  };
}

} // namespace

Problem::Problem(unsigned seed, Dims dims)
    : volume(blobs(dims, static_cast<isoslab_type>(seed * 7 % 10), seed)),
      speed(randomVolume(dims, seed % 3 ? ISOSLAB_FLOAT32 : ISOSLAB_UINT8, seed)),
      inside(blobs(dims, ISOSLAB_INT16, seed + 1)) {
  std::mt19937 random(seed);
  const Vector spacings[] = {{1, 1, 1}, {0.3, 0.7, 1.1}, {2, 1, 4}, {5e-3, -1e-5, 1e-2}};
  const Vector spacing = spacings[random() % 4];
  for (Volume *each : {&volume, &speed, &inside})
    setSpacing(each->c, spacing);
  auto somewhere = [&] {
    Vector point;
    for (int axis = 0; axis < 3; axis++)
      point[axis] = (random() % 101) / 100.0 * static_cast<double>(dims[axis] - 1) * spacing[axis];
    return point;
  };
  const unsigned kind = seed % problemKinds;
  options = from(static_cast<isoslab_distance_source>(kind % 6), 1);
  options.exact = kind >= 6;
  if (options.source == ISOSLAB_FROM_POINTS) {
    surface.points = {somewhere(), somewhere(), somewhere()};
    startTimes = {0, 0.01, 1};
    options = surface.options();
    options.start_times = startTimes.data();
  } else if (options.source == ISOSLAB_FROM_MESH) {
    surface = sphereSurface(somewhere(), 3 * spacing[2], 5);
    options = surface.options();
  } else if (options.source == ISOSLAB_FROM_VALUES) {
    options.inside = &inside.c;
  }
  options.is_unsigned = random() % 3 == 0;
  options.invert = random() % 3 == 0;
  options.maximum_distance = random() % 4 == 0 ? 3 * spacing[0] : 0;
  options.speed = !options.exact && random() % 2 ? &speed.c : nullptr;
}

Field distanceOf(isoslab_context *context, const isoslab_volume &volume,
                 isoslab_distance_options options) {
  Field field;
  field.dims = {volume.dims[0], volume.dims[1],
                options.ranks ? options.ranks->slice_count : volume.dims[2]};
  field.values.assign(field.dims[0] * field.dims[1] * field.dims[2], NAN);
  options.report = &field.work;
  field.status = isoslab_distance(context, &volume, &options, field.values.data());
  field.error = isoslab_error(context);
  field.warning = isoslab_warning(context);
  field.report = *isoslab_last_report(context);
  field.report.device = nullptr;
  return field;
}

Field referenceField(const isoslab_volume &volume, const isoslab_distance_options &options) {
  return distanceOf(Context("reference"), volume, options);
}

namespace {

struct Piece {
  Piece(const isoslab_volume *whole, int64_t first, int64_t end) {
    if (!whole)
      return;
    c = *whole;
    first = std::max<int64_t>(first, 0);
    std::copy_n(whole->dims, 3, c.whole_dims);
    std::copy_n(whole->start, 3, c.whole_start);
    c.start[2] += first;
    c.dims[2] = std::min(end, whole->dims[2]) - first;
    if (const auto *samples = static_cast<const unsigned char *>(whole->samples)) {
      const size_t size = c.dims[0] * c.dims[1] * c.component_count * isoslab_type_size(c.type);
      bytes.assign(samples + first * size, samples + (first + c.dims[2]) * size);
      c.samples = bytes.data();
    }
  }

  Bytes bytes;
  isoslab_volume c{};
};

} // namespace

Field distanceOnRanks(const std::string &device, const std::vector<int64_t> &sliceCounts,
                      const isoslab_volume &volume, const isoslab_distance_options &options,
                      const std::function<void(RankCall &)> &adjust) {
  const int rankCount = static_cast<int>(sliceCounts.size());
  std::vector<Field> parts(rankCount);
  Post::run(rankCount, [&](isoslab_ranks ranks) {
    const int rank = ranks.rank;
    const int64_t first =
        std::accumulate(sliceCounts.begin(), sliceCounts.begin() + rank, int64_t{0});
    const int64_t end = first + sliceCounts[rank];
    const Piece own(&volume, first - 1, end + 1), speed(options.speed, first, end),
        inside(options.inside, first, end);
    Context context(device);
    isoslab_set_threads(context, 1);
    ranks.first_slice = volume.start[2] + first;
    ranks.slice_count = end - first;
    ranks.sum = nullptr;
    RankCall call{rank, context, own.c, options, ranks};
    call.options.ranks = &call.ranks;
    call.options.speed = options.speed ? &speed.c : nullptr;
    call.options.inside = options.inside ? &inside.c : nullptr;
    if (adjust)
      adjust(call);
    parts[rank] = distanceOf(context, call.volume, call.options);
  });
  Field whole = parts[0];
  for (int rank = 1; rank < rankCount; rank++) {
    EXPECT_EQ(parts[rank].status, whole.status);
    EXPECT_EQ(parts[rank].error, whole.error);
    whole.values.insert(whole.values.end(), parts[rank].values.begin(), parts[rank].values.end());
    whole.dims[2] += parts[rank].dims[2];
    whole.warning += parts[rank].warning;
    whole.report.slab_count = std::max(whole.report.slab_count, parts[rank].report.slab_count);
  }
  return whole;
}

testing::AssertionResult sameField(const Field &actual, const Field &expected) {
  if (actual.status != ISOSLAB_OK || expected.status != ISOSLAB_OK || actual.dims != expected.dims)
    return testing::AssertionFailure() << "no result: " << actual.error << " / " << expected.error;
  for (size_t i = 0; i < actual.values.size(); i++)
    if (actual.values[i] != expected.values[i] ||
        std::signbit(actual.values[i]) != std::signbit(expected.values[i]))
      return testing::AssertionFailure()
             << "node " << i << " is " << actual.values[i] << ", not " << expected.values[i];
  return testing::AssertionSuccess();
}
