#include "prepared.h"

#include <cmath>
#include <random>

namespace {

// A plug of rock off the image's centre, whose middle is darker than its rim.
struct Phantom {
  double x = 70.3, y = 55.6, radius = 48.4;
  double cupping = 0.25, power = 2, noise = 8, air = 10, pore = 50, solid = 200;
  double poreLevel = 0.9, frequency = 0.35;

  bool isPore(int i, int j, int k) const {
    double u = frequency * i, v = frequency * j, w = frequency * k;
    return std::sin(u + std::sin(0.7 * v)) + std::sin(v + std::sin(0.6 * w)) +
               std::sin(w + std::sin(0.8 * u)) >
           poreLevel;
  }
  Volume scan(isoslab_type type = ISOSLAB_FLOAT32) const {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    return Volume({128, 120, 36}, type, [&](int i, int j, int k) {
      double r = std::hypot(i - x, j - y) / radius;
      double value =
          r > 1 ? air : (isPore(i, j, k) ? pore : solid) * (1 - cupping * (1 - std::pow(r, power)));
      return value + noise * normal(random);
    });
  }
  // In percent of the plug: the share of samples that a threshold puts in the wrong phase.
  double mistakes(const Prepared &image, double threshold) const {
    double wrong = 0, count = 0;
    for (size_t n = 0; n < image.flags.size(); n++) {
      int i = n % 128, j = n / 128 % 120, k = n / 128 / 120;
      bool isInside = std::hypot(i - x, j - y) <= radius;
      count += isInside;
      wrong += isInside && (image.at(i, j, k) < threshold) != isPore(i, j, k);
    }
    return 100 * wrong / count;
  }
};

Steps fitted(isoslab_volume volume, const Steps &steps) {
  Context context("cpu");
  volume.preparation = &steps;
  Steps result;
  EXPECT_EQ(isoslab_fit_preparation(context, &volume, &result), ISOSLAB_OK)
      << isoslab_error(context);
  return result;
}

Steps automatic(bool withCylinder, bool withCupping) {
  Steps steps;
  steps.cylinder = withCylinder ? ISOSLAB_CYLINDER_AUTO : ISOSLAB_CYLINDER_NONE;
  steps.beam_hardening = withCupping;
  return steps;
}

TEST(FittingTheCylinder, FindsThePlug) {
  std::vector<Phantom> phantoms(6);
  phantoms[1].air = 50, phantoms[1].poreLevel = 0, phantoms[1].noise = 25;
  phantoms[2].radius = 66; // cut off by three faces
  phantoms[3].air = 400;
  phantoms[4].frequency = 0.1; // pores longer than the scan
  phantoms[5].radius = 12;
  for (const Phantom &phantom : phantoms) {
    SCOPED_TRACE(&phantom - phantoms.data());
    Volume scan = phantom.scan();
    scan.c.start[0] = 1000;
    Steps found = fitted(scan.c, automatic(true, false));
    EXPECT_NEAR(found.cylinder_centre[0], 1000 + phantom.x, 0.3);
    EXPECT_NEAR(found.cylinder_centre[1], phantom.y, 0.3);
    EXPECT_NEAR(found.cylinder_radius, phantom.radius - 0.5, 0.3);
  }
}

TEST(FittingTheCylinder, SeesOnlyTheCrop) {
  Phantom phantom;
  Volume scan = phantom.scan();
  Steps found = fitted(scan.c, automatic(true, true).cropped({15, 4, 3}, {110, 110, 30}));
  EXPECT_NEAR(found.cylinder_centre[0], phantom.x, 0.3);
  EXPECT_NEAR(found.cupping.axis[1], phantom.y, 1);
  EXPECT_TRUE(
      Prepared(Context("cpu"), scan.c, automatic(true, false).cropped({40, 30, 0}, {55, 55, 36}))
          .failsWith(ISOSLAB_ERROR_ARGUMENT, "no cylinder was found"));
}

TEST(FittingTheCylinder, RefusesWhatIsNotRound) {
  Phantom cube;
  cube.radius = 500;
  Volume bar({128, 120, 4}, ISOSLAB_UINT8,
             [](int x, int y, int) { return x > 20 && x < 100 && y > 20 && y < 100; });
  Volume constant({30, 30, 4}, ISOSLAB_UINT8, [](int, int, int) { return 9; });
  Volume rock = cube.scan();
  for (const Volume *volume : {&bar, &constant, &rock})
    EXPECT_TRUE(Prepared(Context("cpu"), volume->c, automatic(true, false))
                    .failsWith(ISOSLAB_ERROR_ARGUMENT, "no cylinder was found"));
}

TEST(FittingTheCupping, LetsOneThresholdSplitThePhases) {
  std::vector<Phantom> phantoms(4);
  phantoms[1].power = 4;
  phantoms[2].cupping = 0.4, phantoms[2].pore = 70;
  phantoms[3].cupping = 0, phantoms[3].noise = 0;
  for (const Phantom &phantom : phantoms) {
    Volume scan = phantom.scan();
    double onAxis = phantom.solid * (1 - phantom.cupping);
    for (const Steps &steps : {automatic(true, true), automatic(false, true),
                               automatic(false, true).within(66, 60, 40)}) {
      SCOPED_TRACE(testing::Message()
                   << &phantom - phantoms.data() << " with cylinder " << steps.cylinder);
      Steps found = fitted(scan.c, steps);
      found.cylinder = ISOSLAB_CYLINDER_NONE;
      Prepared flat(Context("cpu"), scan.c, found);
      if (steps.cylinder == ISOSLAB_CYLINDER_GIVEN) {
        EXPECT_TRUE(phantom.cupping == 0 || std::hypot(found.cupping.axis[0] - phantom.x,
                                                       found.cupping.axis[1] - phantom.y) < 1);
        continue;
      }
      EXPECT_LT(phantom.mistakes(flat, 0.85 * onAxis - phantom.noise), 0.2);
      double ring[2] = {0, 0}, counts[2] = {0, 0};
      for (int n = 0; n < 128 * 120 * 36; n++) {
        int i = n % 128, j = n / 128 % 120, k = n / 128 / 120;
        double r = std::hypot(i - phantom.x, j - phantom.y) / phantom.radius;
        if (!phantom.isPore(i, j, k) && (r < 0.3 || (r > 0.85 && r < 0.97)))
          ring[r > 0.5] += flat.at(i, j, k), counts[r > 0.5]++;
      }
      EXPECT_NEAR(ring[0] / counts[0], onAxis, 1.5);
      EXPECT_NEAR(ring[1] / counts[1], onAxis, 1.5);
    }
  }
}

TEST(FittingTheCupping, FlattensBothPhasesWhereItExceedsTheirContrast) {
  Phantom phantom;
  phantom.pore = 165, phantom.noise = 3;
  Prepared flat(Context("cpu"), phantom.scan().c, automatic(false, true));
  ASSERT_EQ(flat.error, "");
  EXPECT_LT(phantom.mistakes(flat, 0.75 * (165 + 200) / 2), 0.1);
}

TEST(FittingTheCupping, FindsTheAxisWithNoRimInView) {
  Phantom phantom;
  phantom.x = 90, phantom.y = 35, phantom.radius = 130;
  Steps found = fitted(phantom.scan().c, automatic(false, true));
  EXPECT_NEAR(found.cupping.axis[0], 90, 1.5);
  EXPECT_NEAR(found.cupping.axis[1], 35, 1.5);
}

TEST(FittingTheCupping, FlattensAPlugWithoutPores) {
  for (double noise : {0, 20}) {
    Phantom phantom;
    phantom.poreLevel = 9, phantom.noise = noise;
    isoslab_cupping found = fitted(phantom.scan().c, automatic(true, true)).cupping;
    double u = std::pow(0.9 * phantom.radius / found.radius, 2);
    EXPECT_NEAR(1 + found.a * u + found.b * u * u, 1 + 0.81 / 3, 0.015) << noise;
    EXPECT_EQ(found.floor, 0);
  }
}

TEST(FittingTheCupping, IsTheSameFromAReadFunctionAndKeepsTheBudget) {
  Phantom phantom;
  phantom.air = 100;
  Volume scan = phantom.scan(ISOSLAB_INT16);
  Served served(scan);
  Context context("cpu");
  Prepared expected(context, scan.c, automatic(true, true));
  ASSERT_EQ(expected.error, "");
  isoslab_set_host_budget(context, 100000);
  EXPECT_TRUE(Prepared(context, served.c, automatic(true, true))
                  .failsWith(ISOSLAB_ERROR_BUDGET, "smallest that works"));
  uint64_t needed = isoslab_last_report(context)->needed_host_bytes;
  isoslab_set_host_budget(context, needed);
  EXPECT_TRUE(Prepared(context, served.c, automatic(true, true)).samples == expected.samples);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, needed);
}

} // namespace
