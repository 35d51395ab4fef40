// What isoslab_finish_mesh() guarantees when it simplifies, judged by the independent checker.
#include "../support.h"
#include "windows.h"

#include "Finishing/checker.h"
#include "isoslab_finish.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

namespace {

using checker::Point;
using Shape = checker::Mesh;

Shape shapeOf(const Mesh &mesh) {
  Shape shape;
  for (size_t i = 0; i < mesh.pointCount; i++)
    shape.points.push_back(mesh.point(i));
  for (size_t i = 0; i < mesh.triangleCount; i++)
    shape.triangles.push_back({mesh.id(i, 0), mesh.id(i, 1), mesh.id(i, 2)});
  for (size_t i = 0; i < mesh.labels.size() / sizeof(int32_t); i++)
    shape.labels.push_back(int64_t(valueAt(mesh.labels.data(), ISOSLAB_INT32, i)));
  return shape;
}

Shape surfaceOf(const Volume &volume, std::vector<double> levels, bool capped) {
  Options options(std::move(levels));
  options.cap = capped ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_NONE;
  return shapeOf(Context("cpu").contour(volume.c, options));
}

// A sum of waves, about `pitch` samples long, with a spread of about 1.
std::function<double(int, int, int)> waves(unsigned seed, double pitch) {
  std::mt19937 random(seed);
  std::vector<std::array<double, 4>> terms(8);
  for (auto &term : terms)
    for (double &value : term)
      value = (double(random() % 2001) / 1000 - 1) * 2 * M_PI;
  return [=](int x, int y, int z) {
    double sum = 0;
    for (const auto &term : terms)
      sum += std::sin((term[0] * x + term[1] * y + term[2] * z) / pitch + term[3]) / 2;
    return sum;
  };
}

Shape rock(int side, unsigned seed, double pitch, bool capped) {
  return surfaceOf(Volume({side, side, side}, ISOSLAB_FLOAT32, waves(seed, pitch)), {0.1}, capped);
}

void append(Shape &to, const Shape &from, const std::function<Point(Point)> &move, bool reversed) {
  const auto first = int64_t(to.points.size());
  for (const Point &point : from.points)
    to.points.push_back(move(point));
  for (const auto &ids : from.triangles)
    to.triangles.push_back({first + ids[0], first + ids[1 + reversed], first + ids[2 - reversed]});
}

// The two sides of a thin, wavy sheet.
Shape thinSheet(int side, double thickness) {
  const auto field = waves(5, 9);
  return surfaceOf(Volume({side, side, 8}, ISOSLAB_FLOAT32,
                          [&](int x, int y, int z) { return z - 3.5 + 0.7 * field(x, y, 0); }),
                   {0, thickness}, false);
}

// A box of whole cells, with two triangles in each of its surface's squares.
Shape box(Dims cells) {
  return surfaceOf(Volume({cells[0] + 1, cells[1] + 1, cells[2] + 1}, ISOSLAB_UINT8,
                          [](int, int, int) { return 1; }),
                   {0.5}, true);
}

// A ball of radius 6 with small cavities just under its surface. The ball's points come first.
Shape bubblyBall(size_t *ballPointCount) {
  Shape shape = surfaceOf(ballVolume(15, 6), {0}, false);
  *ballPointCount = shape.points.size();
  const Shape bubble = box({1, 1, 1});
  for (int i = 0; i < 24; i++) {
    const double z = (i - 11.5) / 12, r = std::sqrt(1 - z * z);
    const Point at = {7 + 5.7 * r * std::cos(2.4 * i), 7 + 5.7 * r * std::sin(2.4 * i),
                      7 + 5.7 * z};
    append(
        shape, bubble,
        [&](Point p) {
          return Point{at[0] + p[0] / 20, at[1] + p[1] / 20, at[2] + p[2] / 20};
        },
        true);
  }
  return shape;
}

// How often the triangles of the first so many points wind around a place, by their solid angles.
double windingOf(const Shape &shape, size_t pointCount, Point place) {
  double angle = 0;
  for (const auto &ids : shape.triangles) {
    if (size_t(ids[0]) >= pointCount)
      continue;
    const Point a = shape.points[ids[0]] - place, b = shape.points[ids[1]] - place,
                c = shape.points[ids[2]] - place;
    const double x = std::sqrt(dot(a, a)), y = std::sqrt(dot(b, b)), z = std::sqrt(dot(c, c));
    angle += 2 * std::atan2(dot(a, cross(b, c)),
                            x * y * z + dot(a, b) * z + dot(b, c) * x + dot(c, a) * y);
  }
  return angle / (4 * M_PI);
}

struct Result {
  isoslab_status status;
  std::string error;
  isoslab_report report;
  Shape shape;
  std::vector<int64_t> pointIds, triangleIds; // the input's, carried as arrays
  std::vector<float> normals;

  bool operator==(const Result &other) const {
    return status == ISOSLAB_OK && other.status == ISOSLAB_OK &&
           shape.points == other.shape.points && shape.triangles == other.shape.triangles &&
           pointIds == other.pointIds && triangleIds == other.triangleIds &&
           normals == other.normals && report.error_bound == other.report.error_bound;
  }
};

// A call's arguments, which point into it.
struct Job {
  Job(Shape given, double tolerance, bool asDoubles = false) : shape(std::move(given)) {
    for (Point &point : shape.points)
      for (double &value : point)
        floats.push_back(float(value = asDoubles ? value : float(value)));
    for (const auto &corners : shape.triangles)
      narrowIds.insert(narrowIds.end(), corners.begin(), corners.end());
    ids.resize(std::max(shape.points.size(), shape.triangles.size()) + 1);
    std::iota(ids.begin(), ids.end(), 0);
    array = arrayOf(ids.data(), ISOSLAB_INT64);
    mesh.point_count = shape.points.size();
    mesh.triangle_count = shape.triangles.size();
    mesh.points = asDoubles ? static_cast<void *>(shape.points.data()) : floats.data();
    mesh.point_type = asDoubles ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32;
    mesh.triangles = asDoubles ? static_cast<void *>(shape.triangles.data()) : narrowIds.data();
    mesh.index_type = asDoubles ? ISOSLAB_INT64 : ISOSLAB_INT32;
    mesh.point_arrays = mesh.cell_arrays = &array;
    mesh.point_array_count = mesh.cell_array_count = 1;
    options.simplify = tolerance;
    options.wide_indices = options.with_normals = 1;
  }
  Job(const Job &) = delete;

  Result run(isoslab_context *context) const {
    isoslab_mesh *made = nullptr;
    Result result{};
    result.status = isoslab_finish_mesh(context, &mesh, &options, &made);
    result.error = isoslab_error(context);
    result.report = *isoslab_last_report(context);
    EXPECT_EQ(made != nullptr, result.status == ISOSLAB_OK);
    if (!made)
      return result;
    const auto *corners = static_cast<int64_t *>(made->triangles);
    result.shape = made->point_type == ISOSLAB_FLOAT64
                       ? checker::mesh_of(static_cast<double *>(made->points), made->point_count,
                                          corners, made->triangle_count)
                       : checker::mesh_of(static_cast<float *>(made->points), made->point_count,
                                          corners, made->triangle_count);
    const auto *points = static_cast<int64_t *>(made->point_arrays[0]);
    const auto *triangles = static_cast<int64_t *>(made->cell_arrays[0]);
    result.pointIds.assign(points, points + made->point_count);
    result.triangleIds.assign(triangles, triangles + made->triangle_count);
    result.normals.assign(made->normals, made->normals + 3 * made->point_count);
    for (size_t i = 0; i < result.triangleIds.size() && !shape.labels.empty(); i++)
      result.shape.labels.push_back(shape.labels[result.triangleIds[i]]);
    isoslab_mesh_destroy(made);
    return result;
  }

  // Runs on "cpu", and checks every guarantee against the bound that the call itself gives.
  Result checked() const {
    Result result = run(Context("cpu"));
    EXPECT_EQ(result.error, "");
    const double bound = result.report.error_bound;
    EXPECT_TRUE(options.simplify == 0 || bound <= options.simplify) << bound;
    EXPECT_EQ(checker::violations(checker::compare(shape, result.shape), bound), "");
    for (size_t i = 0; i < result.pointIds.size(); i++)
      EXPECT_EQ(result.shape.points[i], shape.points[result.pointIds[i]]);
    EXPECT_EQ(result.report.triangle_count_before, shape.triangles.size());
    EXPECT_EQ(result.report.triangle_count, result.shape.triangles.size());
    return result;
  }

  Shape shape;
  std::vector<float> floats;
  std::vector<int32_t> narrowIds;
  std::vector<int64_t> ids;
  isoslab_array array;
  isoslab_triangle_mesh mesh = isoslab_triangle_mesh_defaults();
  isoslab_finish_options options = isoslab_finish_defaults();
};

double reduction(const Job &job, const Result &result) {
  return double(job.shape.triangles.size()) / double(result.shape.triangles.size());
}

// Of the triangles that are left of a job's, in slabs and tiles.
Shape inWindows(isoslab_context *context, const Job &job, double thickness, uint32_t tilePoints,
                double *bound) {
  std::vector<uint32_t> ids(job.narrowIds.begin(), job.narrowIds.end());
  EXPECT_EQ(simplify_in_windows(context, job.floats.data(), job.mesh.point_count, ids.data(),
                                job.mesh.triangle_count, job.options.simplify, thickness, 32,
                                tilePoints, bound),
            ISOSLAB_OK);
  Shape shape;
  std::map<uint32_t, int64_t> newIds;
  for (size_t i = 0; i < ids.size(); i += 3) {
    if (ids[i] == UINT32_MAX)
      continue;
    shape.triangles.emplace_back();
    for (size_t corner = 0; corner < 3; corner++) {
      const auto [found, isNew] = newIds.emplace(ids[i + corner], newIds.size());
      if (isNew)
        shape.points.push_back(job.shape.points[ids[i + corner]]);
      shape.triangles.back()[corner] = found->second;
    }
  }
  return shape;
}

// The triangles that two labels share, each as its sorted corners.
std::map<std::array<Point, 3>, int> countCopies(const Shape &shape) {
  std::map<std::array<Point, 3>, int> copies;
  for (const auto &ids : shape.triangles) {
    std::array<Point, 3> corners = {shape.points[ids[0]], shape.points[ids[1]],
                                    shape.points[ids[2]]};
    std::sort(corners.begin(), corners.end());
    copies[corners]++;
  }
  return copies;
}

class Simplify : public DeviceTest {};
FOR_DEVICES(Simplify, "cpu", "cuda", "opencl");

} // namespace

// Borders, caps, and a sheet so thin that collapses are taken back.
TEST_P(Simplify, GivesTheSameBytesWithEveryFeatureAtOnce) {
  Shape shape = thinSheet(5, 0.01);
  append(
      shape, rock(3, 3, 6, true),
      [](Point p) {
        return Point{p[0] - 6, p[1], p[2] - 1};
      },
      false);
  const Job job(shape, 0.2);
  const Result expected = job.run(Context("reference"));
  EXPECT_GT(reduction(job, expected), 1.1);
  EXPECT_EQ(checker::facts_of(expected.shape).crossings, 0);
  EXPECT_TRUE(job.run(context) == expected);
}

TEST_P(Simplify, GivesTheSameBytesForLargerMeshesAndForTiles) {
  Job job(rock(24, 1, 10, true), 0.4),
      noise(surfaceOf(randomVolume({12, 11, 10}, ISOSLAB_UINT8, 1), {49.5}, false), 0, true);
  noise.options.target_triangles = noise.mesh.triangle_count * 3 / 4;
  double bound = 0;
  const Result expected = job.run(Context("reference")), counted = noise.run(Context("reference"));
  const Shape tiled = inWindows(Context("reference"), job, 16, 1500, &bound);
  const auto compare = [&] {
    isoslab_set_threads(context, 3);
    EXPECT_TRUE(job.run(context) == expected);
    EXPECT_TRUE(noise.run(context) == counted);
    EXPECT_TRUE(inWindows(context, job, 16, 1500, &bound).triangles == tiled.triangles);
  };
  onGpu() ? compare() : forEachInstructionSet(compare);
}

// The ball could shrink past a cavity without any triangles crossing.
TEST_P(Simplify, LeavesCavitiesInside) {
  size_t ballCount = 0;
  const Job job(bubblyBall(&ballCount), 1.5);
  const Result result = job.run(context);
  EXPECT_TRUE(result == job.checked());
  const size_t leftCount =
      std::lower_bound(result.pointIds.begin(), result.pointIds.end(), int64_t(ballCount)) -
      result.pointIds.begin();
  EXPECT_LT(leftCount, ballCount / 3);
  for (size_t i = leftCount; i < result.shape.points.size(); i++)
    ASSERT_NEAR(windingOf(result.shape, leftCount, result.shape.points[i]), 1, 1e-6) << i;
}

// The cpu has loops of its own. Noise makes many points go back, and so does a coarser copy that
// runs through it, whose triangles are on other levels of the bins.
TEST(Smoothed, TheCpuGivesTheBytesOfTheReference) {
  const Shape noise = surfaceOf(randomVolume({13, 12, 11}, ISOSLAB_UINT8, 2), {49.5}, true);
  Shape mixed = noise;
  append(
      mixed, rock(6, 3, 6, true),
      [](Point p) {
        return Point{5 * p[0] + 7, 5 * p[1] + 0.3, 5 * p[2] + 0.6};
      },
      false);
  append(
      mixed, thinSheet(12, 0.01),
      [](Point p) {
        return Point{p[0] - 9, p[1], p[2]};
      },
      false);
  for (const bool isMixed : {false, true}) {
    Job job(isMixed ? mixed : noise, 0, isMixed);
    job.options.smooth_steps = 9;
    const Result expected = job.run(Context("reference"));
    ASSERT_EQ(expected.error, "");
    EXPECT_NE(expected.shape.points, job.shape.points);
    forEachInstructionSet([&] { EXPECT_TRUE(job.run(Context("cpu")) == expected) << isMixed; });
  }
}

TEST_P(Simplify, StatesBudgetsThatWorkAndKeepsThem) {
  Job job(rock(16, 2, 10, true), 0.4);
  job.options.smooth_steps = onGpu() ? 0 : 2;
  const Result expected = job.run(Context("reference"));
  isoslab_set_host_budget(context, 1);
  const Result refused = job.run(context);
  ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "host memory budget"));
  isoslab_set_host_budget(context, refused.report.needed_host_bytes);
  isoslab_set_device_budget(context, 1);
  const uint64_t deviceBytes = job.run(context).report.needed_device_bytes;
  EXPECT_EQ(deviceBytes > 0, onGpu());
  isoslab_set_device_budget(context, deviceBytes);
  const Result result = job.run(context);
  EXPECT_TRUE(result == expected) << result.error;
  EXPECT_LE(result.report.peak_host_bytes, refused.report.needed_host_bytes);
  EXPECT_LE(result.report.peak_device_bytes, deviceBytes);
}

TEST(Simplified, RandomFieldsKeepEveryGuarantee) {
  unsigned seed = 0;
  for (const bool capped : {true, false}) {
    for (const double tolerance : {0.05, 0.5, 3.0}) {
      SCOPED_TRACE(++seed);
      const Job smooth(rock(16, seed, 9, capped), tolerance);
      EXPECT_GT(reduction(smooth, smooth.checked()), tolerance < 0.1 ? 1.1 : 5);
      const Job rough(surfaceOf(randomVolume({9, 8, 7}, ISOSLAB_UINT8, seed), {49.5}, capped),
                      tolerance);
      EXPECT_GT(reduction(rough, rough.checked()), tolerance < 0.1 ? 0.99 : 1.3);
    }
  }
}

TEST(Simplified, SheetsCloserThanTheToleranceDoNotCross) {
  const Job job(thinSheet(24, 0.1), 1);
  EXPECT_GT(reduction(job, job.checked()), 1.2);
}

TEST(Simplified, SlabsAndTilesLeaveNoSeamsAndAddNoErrors) {
  const Job job(rock(32, 4, 16, false), 0.25);
  double bound = 0;
  const Shape tiled = inWindows(Context("cpu"), job, 16, 2500, &bound);
  EXPECT_LE(bound, 0.25);
  EXPECT_EQ(checker::violations(checker::compare(job.shape, tiled), bound), "");
  EXPECT_LT(tiled.triangles.size(), 1.5 * double(job.run(Context("cpu")).shape.triangles.size()));
}

TEST(Simplified, ABoxComesDownToItsCorners) {
  const Result result = Job(box({14, 12, 10}), 1e-3).checked();
  EXPECT_EQ(result.shape.triangles.size(), 12U);
  EXPECT_EQ(checker::facts_of(result.shape).volume, 14 * 12 * 10);
}

// Equilateral triangles with their corners on a ball need 4.84 r / E to stay within E.
TEST(Simplified, ABallNeedsFewTrianglesAtAnyScaleAndPlace) {
  const Shape ball = surfaceOf(ballVolume(44, 20), {0}, false);
  for (const auto &[scale, offset] : {std::pair{1.0, 0.0}, {1e-9, 0.0}, {1e9, 0.0}, {1.0, 1e9}}) {
    Shape moved;
    append(
        moved, ball,
        [scale = scale, offset = offset](Point p) {
          return Point{p[0] * scale + offset, p[1] * scale, p[2] * scale};
        },
        false);
    const Job job(moved, 0.5 * scale, offset != 0);
    const Result result = scale == 1 && offset == 0 ? job.checked() : job.run(Context("cpu"));
    EXPECT_LT(result.shape.triangles.size(), 2.5 * 4.84 * 20 / 0.5) << scale << " " << offset;
    EXPECT_GT(result.report.error_bound, 0.4 * scale);
    EXPECT_LE(result.report.error_bound, 0.5 * scale);
  }
}

TEST(Simplified, PoresKeepTheirVolume) {
  const Job job(surfaceOf(Volume({40, 40, 40}, ISOSLAB_FLOAT32, waves(3, 16)), {0.4}, true), 0.3);
  const auto volumeOf = [](const Shape &shape) {
    double sum = 0;
    for (const auto &ids : shape.triangles)
      sum += dot(shape.points[ids[0]], cross(shape.points[ids[1]], shape.points[ids[2]])) / 6;
    return sum;
  };
  EXPECT_NEAR(volumeOf(job.run(Context("cpu")).shape) / volumeOf(job.shape), 1, 0.01);
}

TEST(Simplified, ATargetIsMetClosely) {
  Job job(rock(16, 7, 14, true), 0);
  double bound = 0;
  for (const uint64_t target : {1500, 300}) {
    job.options.target_triangles = target;
    const Result result = job.checked();
    EXPECT_LE(result.shape.triangles.size(), target);
    EXPECT_GT(result.shape.triangles.size(), target * 9 / 10);
    EXPECT_GT(result.report.error_bound, bound);
    bound = result.report.error_bound;
  }
  job.options.simplify = bound / 4;
  EXPECT_TRUE(failsWith(job.run(Context("cpu")), ISOSLAB_ERROR_TOO_MANY_TRIANGLES, "tolerance"));
  job.options.simplify = 0;
  job.options.target_triangles = 3;
  EXPECT_TRUE(failsWith(job.run(Context("cpu")), ISOSLAB_ERROR_TOO_MANY_TRIANGLES, "topology"));
  job.options.target_triangles = job.mesh.triangle_count;
  EXPECT_EQ(job.checked().shape.triangles, job.shape.triangles);
}

TEST(Simplified, TheCountThatARefusalStatesCanBeHad) {
  for (unsigned seed = 0; seed < 4; seed++) {
    Job job(rock(12, seed, 9, true), 0);
    job.options.target_triangles = 3;
    const Result refused = job.run(Context("cpu"));
    ASSERT_EQ(refused.status, ISOSLAB_ERROR_TOO_MANY_TRIANGLES);
    job.options.target_triangles = std::stoull(refused.error.substr(refused.error.rfind(' ')));
    EXPECT_LE(job.checked().shape.triangles.size(), job.options.target_triangles) << seed;
  }
}

// A ring whose triangles are much longer across it than along it.
TEST(Simplified, ThinTrianglesUseTheTolerance) {
  constexpr int64_t along = 800, across = 8;
  Shape ring;
  for (int64_t i = 0; i < along; i++) {
    for (int64_t j = 0; j < across; j++) {
      const double u = 2 * M_PI * double(i) / along, v = 2 * M_PI * double(j) / across;
      const double r = 1 + 0.3 * std::cos(v);
      ring.points.push_back({r * std::cos(u), r * std::sin(u), 0.3 * std::sin(v)});
      const int64_t row = i * across, next = (i + 1) % along * across, k = (j + 1) % across;
      ring.triangles.push_back({row + j, next + j, next + k});
      ring.triangles.push_back({row + j, next + k, row + k});
    }
  }
  EXPECT_LT(Job(ring, 0.02).checked().shape.triangles.size(), 500U);
}

// Two boxes side by side, bent, so that the wall between them is curved.
TEST(Simplified, TheTwoCopiesOfAWallStayIdentical) {
  Shape pair;
  const Shape half = box({6, 14, 14});
  for (const double side : {1, -1}) {
    append(
        pair, half,
        [&](Point p) {
          return Point{side * p[0] + std::sin(p[1] / 3) * std::cos(p[2] / 4), p[1], p[2]};
        },
        side < 0);
    pair.labels.resize(pair.triangles.size(), int64_t(side));
  }
  Job job(pair, 0.2);
  const Result result = job.checked();
  double wallArea = 0;
  int wallCount = 0;
  for (const auto &[corners, count] : countCopies(result.shape)) {
    wallArea +=
        count == 2 ? std::abs(cross(corners[1] - corners[0], corners[2] - corners[0])[0]) / 2 : 0;
    wallCount += count == 2;
  }
  EXPECT_NEAR(wallArea, 14 * 14, 1e-3);
  EXPECT_LT(wallCount, 14 * 14 * 2 / 3);
  job.options.target_triangles = result.shape.triangles.size() + 100;
  EXPECT_LE(job.checked().shape.triangles.size(), job.options.target_triangles);
}

TEST(Simplified, PlacesThatAreNotManifoldStay) {
  Shape shape = rock(14, 9, 9, true);
  const size_t count = shape.triangles.size();
  // Fins, a copy of a triangle, one that faces the wrong way, and one without area.
  for (size_t i = 0; i < count; i += count / 5) {
    const auto ids = shape.triangles[i];
    shape.points.push_back({7, 7.1 + double(i) / 1000, 20});
    shape.triangles.push_back({ids[0], ids[1], int64_t(shape.points.size() - 1)});
  }
  shape.triangles.push_back(shape.triangles[count / 3]);
  std::swap(shape.triangles[count / 2][0], shape.triangles[count / 2][1]);
  shape.triangles.push_back({5, 5, 6});
  const Job job(shape, 0.5);
  const Result result = job.checked();
  EXPECT_GT(reduction(job, result), 4);
  EXPECT_GT(checker::topology_of(result.shape).branching_edges.size(), 8U);
}

TEST(Simplified, GroupsKeepTheirOwnPoints) {
  Job job(surfaceOf(ballVolume(20, 8), {0}, false), 1);
  std::vector<uint32_t> groups;
  std::set<std::pair<uint32_t, int64_t>> had;
  for (const auto &ids : job.shape.triangles) {
    groups.push_back(job.shape.points[ids[0]][0] + job.shape.points[ids[0]][1] > 19 ? 70000 : 2);
    for (const int64_t id : ids)
      had.emplace(groups.back(), id);
  }
  job.mesh.groups = groups.data();
  const Result result = job.checked();
  EXPECT_GT(reduction(job, result), 10);
  for (size_t i = 0; i < result.shape.triangles.size(); i++)
    for (const int64_t id : result.shape.triangles[i])
      EXPECT_TRUE(had.count({groups[result.triangleIds[i]], result.pointIds[id]}));
}

TEST(Simplified, LooseTrianglesAreWeldedOnRequest) {
  const Shape whole = rock(12, 2, 9, true);
  Shape loose;
  for (const auto &ids : whole.triangles)
    append(
        loose,
        {{whole.points[ids[0]], whole.points[ids[1]], whole.points[ids[2]]}, {{0, 1, 2}}, {}},
        [](Point p) { return p; }, false);
  Job job(loose, 0.5);
  EXPECT_EQ(job.run(Context("cpu")).shape.triangles, loose.triangles);
  job.options.welds = 1;
  const Result result = job.run(Context("cpu"));
  EXPECT_EQ(result.report.point_count_before, whole.points.size());
  EXPECT_GT(reduction(job, result), 5);
  EXPECT_EQ(checker::violations(checker::compare(whole, result.shape), 0.5), "");
}

TEST(Simplified, CavitiesGoAndSmoothingComesFirst) {
  const Shape ball = surfaceOf(ballVolume(14, 5), {0}, false);
  Shape hollow = ball;
  append(
      hollow, ball,
      [](Point p) {
        return Point{p[0] / 2 + 3, p[1] / 2 + 3, p[2] / 2 + 3};
      },
      true);
  Job job(hollow, 0), solid(ball, 0);
  job.options.fill_cavities = 1;
  for (Job *each : {&job, &solid}) {
    each->options.smooth_steps = 4;
    each->options.smooth_limit = 0.5;
  }
  const Shape smoothed = solid.run(Context("cpu")).shape;
  EXPECT_NE(smoothed.points, ball.points);
  job.options.simplify = 0.2;
  const Result result = job.run(Context("cpu"));
  EXPECT_LT(result.shape.triangles.size(), ball.triangles.size() / 2);
  EXPECT_EQ(checker::violations(checker::compare(smoothed, result.shape), 0.2), "");
  for (size_t i = 0; i < result.shape.points.size(); i++) {
    const float *normal = &result.normals[3 * i];
    EXPECT_GT(dot({normal[0], normal[1], normal[2]}, result.shape.points[i] - Point{6.5, 6.5, 6.5}),
              4);
  }
}

TEST(Simplified, BadInputIsNamed) {
  Context context("cpu");
  const auto fails = [&](const std::function<void(Job &)> &damage, const char *words,
                         isoslab_status status = ISOSLAB_ERROR_ARGUMENT) {
    Job job(box({2, 2, 2}), 0.5);
    damage(job);
    EXPECT_TRUE(failsWith(job.run(context), status, words));
  };
  fails([](Job &job) { job.options.simplify = -1; }, "tolerance");
  fails([](Job &job) { job.options.simplify = NAN; }, "tolerance");
  fails([](Job &job) { job.options.smooth_limit = -1; }, "limit");
  fails([](Job &job) { job.floats[16] = INFINITY; }, "point 5 is not finite");
  fails([](Job &job) { job.narrowIds[7] = -1; }, "triangle 2 has the point id -1");
  fails([](Job &job) { job.narrowIds[7] = 26; }, "has 26 points");
  fails([](Job &job) { job.mesh.points = nullptr; }, "missing");
  fails([](Job &job) { job.mesh.point_type = ISOSLAB_INT32; }, "float32");
  fails([](Job &job) { job.array.tuple_count = 3; }, "3 tuples");
  fails([](Job &job) { job.mesh.triangle_count = 1ULL << 40; }, "limit", ISOSLAB_ERROR_LIMIT);
  const Result empty = Job({}, 1).run(context);
  EXPECT_EQ(empty.status, ISOSLAB_OK);
  EXPECT_TRUE(empty.shape.points.empty());
}

TEST(Simplified, CanBeCancelled) {
  Context context("cpu");
  const Job job(rock(12, 1, 9, true), 0.5);
  isoslab_set_progress(
      context, [](void *, double fraction) { return int(fraction < 0.3); }, nullptr);
  const Result cancelled = job.run(context);
  EXPECT_EQ(cancelled.status, ISOSLAB_CANCELLED);
  EXPECT_EQ(cancelled.report.triangle_count, 0U);
  isoslab_set_progress(context, nullptr, nullptr);
  EXPECT_TRUE(job.run(context) == job.run(Context("reference")));
}
