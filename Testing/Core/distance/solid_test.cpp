// The solid that a mesh encloses, however it was written: its signs and its depths.
#include "fields.h"

#include <algorithm>
#include <random>

namespace {

using Solids = DeviceTest;
FOR_ALL_DEVICES(Solids);

Surface joined(std::initializer_list<Surface> parts) {
  Surface all;
  for (const Surface &part : parts) {
    const auto first = static_cast<int32_t>(all.points.size());
    all.points.insert(all.points.end(), part.points.begin(), part.points.end());
    for (const auto &ids : part.triangles)
      all.triangles.push_back({first + ids[0], first + ids[1], first + ids[2]});
  }
  return all;
}

Surface box(Vector low, Vector high) {
  Surface own;
  own.addBox(low, high);
  return own;
}

Surface flipped(Surface own, double share = 1, unsigned seed = 0) {
  std::mt19937 random(seed);
  for (auto &ids : own.triangles)
    if (double(random()) <= share * double(std::mt19937::max()))
      std::swap(ids[0], ids[1]);
  return own;
}

// The back of each quadrilateral is cut along its other diagonal.
Surface backOfQuadrilaterals(Surface own) {
  for (size_t i = 0; i < own.triangles.size(); i += 2) {
    const auto [a, b, c] = own.triangles[i];
    const int32_t d = own.triangles[i + 1][2];
    own.triangles[i] = {d, c, b};
    own.triangles[i + 1] = {d, b, a};
  }
  return own;
}

// The ways in which the same solid gets written.
std::vector<Surface> spellingsOf(const Surface &clean) {
  Surface oneFlipped = clean, oneRepeated = clean, oneTwoSided = clean;
  const size_t index = clean.triangles.size() / 4;
  std::swap(oneFlipped.triangles[index][0], oneFlipped.triangles[index][2]);
  oneRepeated.triangles.push_back(clean.triangles[index]);
  oneTwoSided.triangles.push_back(oneFlipped.triangles[index]);
  return {clean,
          flipped(clean),
          oneFlipped,
          oneRepeated,
          oneTwoSided,
          joined({clean, clean}),
          joined({clean, flipped(clean)}),
          flipped(clean, 0.1, 1)};
}

constexpr Dims dims = {24, 17, 16};

void expectField(const Surface &surface, const Field &expected, const isoslab_volume &grid) {
  const Field field = referenceField(grid, surface.options());
  ASSERT_EQ(field.error, "");
  for (size_t i = 0; i < field.values.size(); i++)
    ASSERT_NEAR(field.values[i], expected.values[i], 5e-3) << "node " << i;
}

TEST(SolidsOfBoxes, AreTheirUnionInSignAndDepth) {
  const Vector low = {2.3, 2.4, 1.7}, high = {20.6, 13.1, 13.3};
  auto slab = [&](double from, double to) {
    return box({from, low[1], low[2]}, {to, high[1], high[2]});
  };
  Surface oneWall = slab(11, high[0]);
  oneWall.triangles.erase(oneWall.triangles.begin(), oneWall.triangles.begin() + 2);
  const Surface unions[] = {
      box(low, high),
      joined({slab(low[0], 11), slab(11, high[0])}), // a shared wall, with nodes on it
      joined({slab(low[0], 11), flipped(slab(11, high[0]))}),
      joined({slab(low[0], 11), oneWall}),
      joined({slab(low[0], 7), slab(7, 15.5), slab(15.5, high[0])}),
      joined({slab(low[0], 14), slab(8, high[0])}),
      joined({slab(low[0], 14), flipped(slab(8, high[0]))}),
      joined({slab(low[0], 11), box({11, low[1], low[2]}, {high[0], 7, high[2]}),
              box({11, 7, low[2]}, high)})};
  // The second grid ends within the solid.
  for (const isoslab_volume &grid : {gridOf(dims), gridOf({12, 9, 8})}) {
    const Field expected = referenceField(grid, unions[0].options());
    for (size_t i = 0; i < std::size(unions); i++) {
      const std::vector<Surface> spellings = spellingsOf(unions[i]);
      for (size_t k = 0; k < spellings.size(); k++) {
        SCOPED_TRACE(testing::Message() << "union " << i << ", spelling " << k);
        expectField(spellings[k], expected, grid);
      }
    }
    expectField(joined({unions[0], backOfQuadrilaterals(unions[0])}), expected, grid);
    expectField(joined({unions[0], slab(low[0], 9)}), expected, grid);
    const Surface buried = joined({unions[0], box({5, 5, 5}, {9, 9, 9})});
    expectField(buried, expected, grid);
    expectField(flipped(buried), expected, grid);
  }
}

TEST(SolidsOfBoxes, AreNearestAtTheCreaseWhereTheyMeet) {
  const Surface cross =
      joined({box({1, 4.3, -9}, {22, 10.3, 30}), box({8.4, -5, -8}, {15.4, 25, 29})});
  const Field field = referenceField(gridOf(dims), cross.options());
  EXPECT_NEAR(field.at(9, 9, 8), -std::hypot(0.6, 1.3), 1e-5);
  EXPECT_NEAR(field.at(15, 5, 8), -std::hypot(0.4, 0.7), 1e-5);
  EXPECT_NEAR(field.at(12, 7, 0), -std::hypot(3.4, 2.7), 1e-5);
}

TEST(SolidsOfBalls, KeepTheirCavitiesAndWhatLiesInThose) {
  const Vector centre = {11.2, 8.1, 7.6};
  const Surface nested = joined({sphereSurface(centre, 1.6, 8), sphereSurface(centre, 7, 16),
                                 flipped(sphereSurface(centre, 4, 16))});
  std::vector<Surface> spellings = spellingsOf(nested);
  spellings.push_back(flipped(nested, 0.5, 2));
  for (const Surface &spelling : spellings) {
    const Field field = referenceField(gridOf(dims), spelling.options());
    ASSERT_EQ(field.error, "");
    for (int x = 4; x < 20; x++) {
      const Vector offset = Vector{double(x), 8, 8} - centre;
      const double r = std::sqrt(dot(offset, offset));
      ASSERT_NEAR(field.at(x, 8, 8), std::min(r - 1.6, std::max(4 - r, r - 7)), 0.07)
          << "spelling " << &spelling - spellings.data() << ", x " << x;
    }
  }
}

TEST_P(Solids, OfTwoBallsAreAsDeepAsTheirUnion) {
  const Surface balls =
      joined({sphereSurface({9, 8, 8}, 6, 16), sphereSurface({13.8, 8, 8}, 6, 14)});
  for (const Surface &spelling : spellingsOf(balls)) {
    const Field field = distanceOf(context, gridOf({24, 17, 17}), spelling.options());
    ASSERT_EQ(field.error, "");
    EXPECT_NEAR(field.at(11, 8, 8), -std::hypot(0.4, std::sqrt(36 - 2.4 * 2.4)), 0.7);
    for (int i = 0; i < 24 * 17 * 17; i++) {
      const int x = i % 24, y = i / 24 % 17, z = i / 24 / 17;
      const double across = std::hypot(y - 8, z - 8);
      const double outside = std::min(std::hypot(x - 9, across), std::hypot(x - 13.8, across)) - 6;
      ASSERT_TRUE(std::abs(outside) < 0.1 || (field.values[i] < 0) == (outside < 0)) << i;
    }
    if (spelling.triangles == balls.triangles) {
      EXPECT_TRUE(sameField(
          distanceOnRanks(GetParam(), {5, 0, 12}, gridOf({24, 17, 17}), spelling.options()),
          field));
    }
  }
}

// Random voxels as cubes of their own, which share walls, edges and corners.
TEST(SolidsOfVoxels, HaveTheFieldOfTheirOuterFaces) {
  for (unsigned seed = 0; seed < 6; seed++) {
    std::mt19937 random(seed);
    bool isSolid[7][7][7] = {};
    for (int i = 0; i < 125; i++)
      isSolid[1 + i % 5][1 + i / 5 % 5][1 + i / 25] = random() % 10 < 4 + seed;
    Surface cubes, outer;
    for (int i = 0; i < 343; i++) {
      const int x = i % 7, y = i / 7 % 7, z = i / 49;
      if (!isSolid[x][y][z])
        continue;
      Surface cube = box({2.0 * x - 0.5, 2.0 * y - 0.5, 2.0 * z - 0.5},
                         {2.0 * x + 1.5, 2.0 * y + 1.5, 2.0 * z + 1.5});
      cubes = joined({cubes, cube});
      for (ptrdiff_t face = 6; face-- > 0;) {
        int at[3] = {x, y, z};
        at[face / 2] += face % 2 ? 1 : -1;
        if (isSolid[at[0]][at[1]][at[2]])
          cube.triangles.erase(cube.triangles.begin() + 2 * face,
                               cube.triangles.begin() + 2 * face + 2);
      }
      outer = joined({outer, cube});
    }
    isoslab_distance_options options = outer.options();
    options.is_unsigned = 1;
    Field expected = referenceField(gridOf({14, 14, 14}), options);
    for (int i = 0; i < 14 * 14 * 14; i++)
      expected.values[i] *= isSolid[i % 14 / 2][i / 14 % 14 / 2][i / 196 / 2] ? -1 : 1;
    const Surface spellings[] = {cubes, outer, flipped(cubes), flipped(outer, 0.05, seed)};
    for (const Surface &spelling : spellings) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", spelling " << &spelling - spellings);
      expectField(spelling, expected, gridOf({14, 14, 14}));
    }
  }
}

TEST(SolidsOfOpenMeshes, AreRefusedHoweverTheyAreWritten) {
  Surface open = box({2, 2, 2}, {9, 9, 9});
  open.triangles.resize(10);
  for (const Surface &spelling : spellingsOf(open))
    EXPECT_NE(referenceField(gridOf(dims), spelling.options()).error.find("the mesh is open"),
              std::string::npos);
}

} // namespace
