// Flow and conduction: exact values, the stopping rule, and the same bytes everywhere. The Python
// tests compare with a direct solver and with published values for real rock.
#include "Core/post.h"
#include "Core/support.h"
#include "Core/watcher.h"

#include "isoslab_flow.h"
#include "isoslab_pipeline.h"

#include <cmath>
#include <random>

namespace {

using Floats = std::vector<float>;
using Shape = std::function<bool(int, int, int)>;
constexpr double ductFactor = 0.0351443;

Volume poresOf(Dims dims, const Shape &isPore) {
  return {dims, ISOSLAB_UINT8, [&](int x, int y, int z) { return isPore(x, y, z) ? 0 : 255; }};
}

bool everywhere(int, int, int) {
  return true;
}

// Overlapping balls of solid, and specks of both phases.
Volume rock(Dims dims, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Vector> centres(dims[0] * dims[1] * dims[2] / 130 + 1);
  for (Vector &centre : centres)
    centre = {double(random() % dims[0]), double(random() % dims[1]), double(random() % dims[2])};
  Volume volume = poresOf(dims, everywhere);
  for (const Vector &centre : centres)
    for (int i = 0; i < 343; i++) {
      const Vector offset = {i % 7 - 3.0, i / 7 % 7 - 3.0, std::floor(i / 49.0) - 3};
      const Vector at = centre - offset;
      if (dot(offset, offset) < 10 && *std::min_element(at.begin(), at.end()) >= 0 &&
          at[0] < dims[0] && at[1] < dims[1] && at[2] < dims[2])
        volume.bytes[size_t((at[2] * dims[1] + at[1]) * dims[0] + at[0])] = 255;
    }
  for (unsigned char &voxel : volume.bytes)
    voxel ^= random() % 25 ? 0 : 255;
  return volume;
}

isoslab_flow_options along(int axes, double tolerance = 0.005) {
  isoslab_flow_options options = isoslab_flow_defaults();
  options.threshold = 127.5;
  options.axes = axes;
  options.tolerance = tolerance;
  return options;
}

struct Flow : isoslab_flow_result {
  isoslab_status status;
  std::string error, warning;
  std::vector<double> numbers; // all of them
  Floats velocity[3], pressure[3], potential[3];
};

Flow flowOf(isoslab_context *context, const isoslab_volume &volume, isoslab_flow_options options,
            bool withFields = false) {
  Flow flow{};
  int axes = 0;
  int64_t first = 0, count = 0;
  isoslab_volume image = isoslab_volume_defaults();
  if (withFields && isoslab_plan_flow(context, &volume, &options, &axes, &first, &count) == 0)
    isoslab_describe_prepared(context, &volume, &image);
  for (int axis = 0; axis < 3; axis++) {
    const size_t size = axes >> axis & 1 ? image.dims[0] * image.dims[1] * count : 0;
    const auto room = [&](Floats &field, size_t length) {
      field.reserve(1); // A rank without slices asks for fields like the others.
      field.assign(length, NAN);
      return axes >> axis & 1 ? field.data() : nullptr;
    };
    options.velocity[axis] = room(flow.velocity[axis], 3 * size);
    options.pressure[axis] = room(flow.pressure[axis], size);
    options.potential[axis] = room(flow.potential[axis], size);
  }
  isoslab_flow_result *result = nullptr;
  flow.status = isoslab_flow(context, &volume, &options, &result);
  flow.error = isoslab_error(context);
  flow.warning = isoslab_warning(context);
  EXPECT_EQ(result != nullptr, flow.status == ISOSLAB_OK);
  for (int axis = 0; axis < 3 && result; axis++) {
    static_cast<isoslab_flow_result &>(flow) = *result;
    const double *history = flow.permeability_history[axis];
    flow.numbers.insert(flow.numbers.end(), history, history + flow.stokes_iterations[axis]);
    flow.numbers.insert(flow.numbers.end(),
                        {flow.porosity, flow.connected_porosity[axis], flow.permeability[axis],
                         flow.critical_diameter[axis], flow.formation_factor[axis]});
  }
  isoslab_flow_result_destroy(result);
  return flow;
}

Flow flowOf(const Volume &volume, const isoslab_flow_options &options, bool withFields = false) {
  Flow flow = flowOf(Context("cpu"), volume.c, options, withFields);
  EXPECT_EQ(flow.error, "");
  return flow;
}

template <class T> bool sameBits(const std::vector<T> &a, const std::vector<T> &b) {
  return a.size() == b.size() && (a.empty() || !memcmp(a.data(), b.data(), a.size() * sizeof(T)));
}

testing::AssertionResult sameFlow(const Flow &actual, const Flow &expected) {
  if (actual.status != ISOSLAB_OK || expected.status != ISOSLAB_OK)
    return testing::AssertionFailure() << actual.error << " / " << expected.error;
  if (!sameBits(actual.numbers, expected.numbers))
    return testing::AssertionFailure() << "the numbers differ";
  for (int axis = 0; axis < 3; axis++)
    if (!sameBits(actual.velocity[axis], expected.velocity[axis]) ||
        !sameBits(actual.pressure[axis], expected.pressure[axis]) ||
        !sameBits(actual.potential[axis], expected.potential[axis]))
      return testing::AssertionFailure() << "the fields of axis " << axis << " differ";
  return testing::AssertionSuccess();
}

using Adjustment = std::function<void(int, isoslab_context *, isoslab_flow_options &)>;

// All ranks must end alike. Their fields are joined.
Flow flowOnRanks(const std::string &device, int rankCount, const isoslab_volume &volume,
                 const isoslab_flow_options &options, const Adjustment &adjust = {}) {
  std::vector<Flow> parts(rankCount);
  Post::run(rankCount, [&](isoslab_ranks ranks) {
    const Context context(device);
    isoslab_set_threads(context, 1);
    isoslab_flow_options own = options;
    own.ranks = &ranks;
    if (adjust)
      adjust(ranks.rank, context, own);
    parts[ranks.rank] = flowOf(context, volume, own, true);
  });
  Flow whole = parts[0];
  for (int rank = 1; rank < rankCount; rank++) {
    EXPECT_EQ(parts[rank].status, whole.status);
    EXPECT_EQ(parts[rank].error, whole.error);
    EXPECT_TRUE(sameBits(parts[rank].numbers, whole.numbers));
    for (int axis = 0; axis < 3; axis++)
      for (const auto field : {&Flow::velocity, &Flow::pressure, &Flow::potential}) {
        const Floats &part = (parts[rank].*field)[axis];
        (whole.*field)[axis].insert((whole.*field)[axis].end(), part.begin(), part.end());
      }
  }
  return whole;
}

class FlowOnDevice : public DeviceTest {};
FOR_DEVICES(FlowOnDevice, "cpu", "cuda", "opencl");

} // namespace

TEST(FlowValues, ASquareDuctConvergesAtSecondOrder) {
  std::vector<double> errors;
  for (const int side : {8, 16, 32}) {
    const Flow flow = flowOf(poresOf({side, side, 4}, everywhere), along(ISOSLAB_AXIS_Z, 1e-5));
    errors.push_back(flow.permeability[2] / (side * side) / ductFactor - 1);
    EXPECT_EQ(flow.critical_diameter[2], side);
    EXPECT_NEAR(flow.formation_factor[2], 1, 1e-6);
    EXPECT_EQ(flow.porosity, 1);
  }
  EXPECT_NEAR((1 + errors[0]) * ductFactor, 0.03721, 1e-5);
  EXPECT_NEAR((1 + errors[2]) * ductFactor, 0.035276, 1e-6);
  EXPECT_NEAR(errors[0] / errors[1], 4, 0.1);
  EXPECT_NEAR(errors[1] / errors[2], 4, 0.1);
}

TEST(FlowValues, APlaneImageIsASlit) {
  for (int thin = 0; thin < 3; thin++) {
    Dims dims = {21, 21, 21};
    dims[thin] = 1;
    const Flow flow = flowOf(poresOf(dims, everywhere), along(0, 1e-4));
    EXPECT_EQ(flow.dimension, 2);
    EXPECT_EQ(flow.axes, 7 - (1 << thin));
    const int axis = (thin + 1) % 3;
    EXPECT_NEAR(flow.permeability[axis] / ((21 * 21 + 2) / 12.0), 1, 1e-4); // h^2 / 12 on a grid
    EXPECT_EQ(flow.critical_diameter[axis], 21);
  }
}

TEST(FlowValues, UnequalSpacingAndRefiningApproachTheSameDuct) {
  Volume duct = poresOf({48, 5, 16}, everywhere);
  std::copy_n(Vector{0.5, 7, -1.5}.data(), 3, duct.c.spacing);
  const Flow flow = flowOf(duct, along(ISOSLAB_AXIS_Y, 1e-4));
  EXPECT_NEAR(flow.permeability[1] / (24 * 24) / ductFactor, 1.008, 0.002);
  EXPECT_NEAR(flow.formation_factor[1], 1, 1e-6);
  isoslab_flow_options options = along(ISOSLAB_AXIS_X, 1e-4);
  options.refine = 4;
  const Flow refined = flowOf(poresOf({2, 8, 8}, everywhere), options);
  EXPECT_NEAR(refined.permeability[0] / 64, 0.035276, 1e-5);
  EXPECT_EQ(refined.critical_diameter[0], 32);
}

TEST(FlowValues, StraightChannelsConductAsTheirPorosity) {
  const Flow flow = flowOf(
      poresOf({70, 45, 9}, [](int x, int y, int) { return x % 3 == 0 && y % 5 < 2; }), along(0));
  EXPECT_NEAR(flow.formation_factor[2] * flow.porosity, 1, 1e-6);
  EXPECT_NEAR(flow.diffusive_tortuosity[2], 1, 1e-6);
  EXPECT_NEAR(flow.permeability[2] / flow.porosity, 1 / 6.0, 1e-4); // three walls, each at a half
  EXPECT_EQ(flow.critical_diameter[2], 1);
  EXPECT_EQ(flow.permeability[0], 0);
  EXPECT_EQ(flow.connected_porosity[1], 0);
  EXPECT_TRUE(std::isnan(flow.formation_factor[0]) && std::isnan(flow.critical_diameter[1]));
}

TEST(FlowValues, WithoutPoresNothingFlows) {
  const Flow flow = flowOf(poresOf({9, 8, 7}, [](int, int, int) { return false; }), along(0), true);
  EXPECT_EQ(flow.porosity, 0);
  for (int axis = 0; axis < 3; axis++) {
    EXPECT_EQ(flow.permeability[axis], 0);
    EXPECT_TRUE(std::isnan(flow.formation_factor[axis]));
    EXPECT_EQ(flow.velocity[axis], Floats(3 * 9 * 8 * 7));
  }
}

TEST(FlowValues, APlugWithOneHoleLeavesAlmostNothing) {
  const Flow flow = flowOf(
      poresOf({20, 20, 30}, [](int x, int y, int z) { return z != 13 || (x == 9 && y == 9); }),
      along(ISOSLAB_AXIS_Z));
  EXPECT_GT(flow.permeability[2], 0);
  EXPECT_LT(flow.permeability[2], 1e-3 * ductFactor * 20 * 20);
  EXPECT_EQ(flow.critical_diameter[2], 1);
}

TEST(FlowValues, TheCriticalDiameterIsTheTightestPlaceOnTheWidestWay) {
  for (const int throat : {2, 3, 6, 11}) {
    const auto isPore = [&](int x, int y, int z) {
      const bool isInThroat = x > 5 && x <= 5 + throat && y > 0 && y <= throat;
      return (x == 0 && y == 0) || (x > 3 && (z < 8 || z > 20 || isInThroat));
    };
    EXPECT_EQ(
        flowOf(poresOf({20, 14, 30}, isPore), along(ISOSLAB_AXIS_Z, 0.1)).critical_diameter[2],
        throat);
  }
}

TEST(FlowValues, ACylinderIsARoundPipe) {
  Volume volume = poresOf({44, 44, 4}, everywhere);
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.cylinder = ISOSLAB_CYLINDER_GIVEN;
  steps.cylinder_centre[0] = steps.cylinder_centre[1] = 21.5;
  steps.cylinder_radius = 20;
  volume.c.preparation = &steps;
  const Flow flow = flowOf(volume, along(0));
  EXPECT_EQ(flow.axes, ISOSLAB_AXIS_Z);
  EXPECT_EQ(flow.porosity, 1);
  EXPECT_NEAR(flow.formation_factor[2], 1, 1e-6);
  EXPECT_NEAR(flow.permeability[2] / (20 * 20 / 8.0), 1, 0.025);
  EXPECT_NE(flowOf(volume, along(ISOSLAB_AXIS_X)).warning.find("cylinder"), std::string::npos);
}

TEST(FlowValues, MirroringAndTransposingChangeOnlyTheAxes) {
  const Volume volume = rock({24, 19, 21}, 1);
  const Volume turned({21, 24, 19}, ISOSLAB_UINT8, [&](int x, int y, int z) {
    return volume.bytes[((20 - x) * 19 + z) * 24 + 23 - y];
  });
  const Flow flow = flowOf(volume, along(0)), other = flowOf(turned, along(0));
  for (int axis = 0; axis < 3; axis++) {
    EXPECT_NEAR(other.permeability[(axis + 1) % 3] / flow.permeability[axis], 1, 0.005);
    EXPECT_NEAR(other.formation_factor[(axis + 1) % 3] / flow.formation_factor[axis], 1, 0.005);
    EXPECT_EQ(other.critical_diameter[(axis + 1) % 3], flow.critical_diameter[axis]);
  }
}

TEST(FlowValues, TheToleranceHoldsWithCavesAndPlugs) {
  const Volume matrix = randomVolume({36, 30, 32}, ISOSLAB_UINT8, 3);
  const Shape cave = [&](int x, int y, int z) {
    return matrix.bytes[(z * 30 + y) * 36 + x] < 55 || (x < 22 && y < 22 && z > 2 && z < 29);
  };
  const Shape plugs = [](int x, int y, int z) {
    return x < 14 && y < 14 && (z % 12 != 9 || (x == z / 2 && y == 3));
  };
  for (const Shape &shape : {cave, plugs}) {
    const Volume volume = poresOf({36, 30, 32}, shape);
    const Flow converged = flowOf(volume, along(ISOSLAB_AXIS_Z, 1e-5));
    for (const double tolerance : {0.1, 0.02, 0.005}) {
      const Flow flow = flowOf(volume, along(ISOSLAB_AXIS_Z, tolerance));
      EXPECT_NEAR(flow.permeability[2] / converged.permeability[2], 1, tolerance);
      EXPECT_NEAR(flow.formation_factor[2] / converged.formation_factor[2], 1, tolerance);
      EXPECT_LT(flow.stokes_iterations[2], converged.stokes_iterations[2]);
    }
  }
}

TEST(FlowFields, MassIsConservedAndCarriesThePermeability) {
  const Dims dims = {17, 22, 20};
  Volume volume = rock(dims, 2);
  std::copy_n(Vector{2, -3, 2.5}.data(), 3, volume.c.spacing);
  for (const int refine : {1, 2}) {
    isoslab_flow_options options = along(refine == 1 ? 0 : ISOSLAB_AXIS_Y);
    options.refine = refine;
    options.pressure_drop = 40;
    options.viscosity = 0.5;
    const Flow flow = flowOf(volume, options, true);
    EXPECT_TRUE(sameBits(flow.numbers, flowOf(volume, options).numbers));
    for (int axis = 0; axis < 3; axis++) {
      std::vector<double> fluxes(dims[axis]);
      for (size_t i = 0; i < flow.pressure[axis].size(); i++) {
        const size_t at[3] = {i % 17, i / 17 % 22, i / 17 / 22};
        fluxes[at[axis]] += flow.velocity[axis][3 * i + axis];
        ASSERT_TRUE(volume.bytes[i] == 0 ||
                    (flow.velocity[axis][3 * i] == 0 && flow.pressure[axis][i] == 0));
        ASSERT_TRUE(std::abs(flow.potential[axis][i] - 0.5) < 0.505);
      }
      if (!(flow.axes >> axis & 1))
        continue;
      for (const double flux : fluxes)
        EXPECT_NEAR(flux / fluxes[0], 1, 1e-4);
      const double mean = fluxes[0] * dims[axis] / volume.sampleCount();
      EXPECT_NEAR(0.5 * mean * dims[axis] * volume.c.spacing[axis] / 40 / flow.permeability[axis],
                  1, 0.005);
    }
  }
}

TEST(FlowFields, VelocitiesPointAlongTheWorldsAxes) {
  Volume duct = poresOf({4, 3, 3}, everywhere);
  const double quarterTurn[9] = {0, -1, 0, 1, 0, 0, 0, 0, 1};
  std::copy_n(quarterTurn, 9, duct.c.direction);
  const Flow flow = flowOf(duct, along(ISOSLAB_AXIS_X), true);
  EXPECT_NEAR(flow.velocity[0][0], 0, 1e-6);
  EXPECT_GT(flow.velocity[0][1], 0.01);
  EXPECT_NEAR(flow.pressure[0][0], 0.875, 1e-4);
}

TEST_P(FlowOnDevice, MatchesTheReferenceWithEveryFeatureAtOnce) {
  // Oclgrind is slow, so it gets a channel that takes one step, and lone voxels as the cheapest way
  // to a level that is too large to invert.
  const Shape quick = [](int x, int y, int) {
    return y < 2 || (x == 1 && (y % 8 == 0 || y % 8 == 5));
  };
  Volume volume = GetParam() == "opencl" ? poresOf({3, 520, 1}, quick) : rock({22, 17, 14}, 1);
  volume.c.spacing[1] = 1.25;
  const isoslab_flow_options options = along(ISOSLAB_AXIS_X, 0.1);
  EXPECT_TRUE(sameFlow(flowOf(context, volume.c, options, true),
                       flowOf(Context("reference"), volume.c, options, true)));
}

TEST_P(FlowOnDevice, RandomRocksHaveTheSameBytes) {
  unsigned seed = 0;
  for (const Dims dims : {Dims{64, 21, 18}, Dims{2, 3, 40}, Dims{129, 1, 30}}) {
    Volume volume = rock(dims, ++seed);
    volume.c.spacing[2] = 0.7;
    isoslab_flow_options options = along(seed == 1 ? ISOSLAB_AXIS_Z : 0, 0.02);
    options.refine = seed == 2 ? 3 : 1;
    const Flow expected = flowOf(Context("reference"), volume.c, options, true);
    const auto check = [&] {
      EXPECT_TRUE(sameFlow(flowOf(context, volume.c, options, true), expected)) << seed;
    };
    onGpu() ? check() : forEachInstructionSet(check);
  }
}

TEST_P(FlowOnDevice, RanksHaveTheSameBytes) {
  // With 2 ranks two levels are split, and with 30 some ranks get nothing.
  const Volume volume = rock({19, 18, 51}, 4);
  isoslab_flow_options options = along(ISOSLAB_AXIS_Y | ISOSLAB_AXIS_Z, 0.1);
  const Flow expected = flowOf(volume, options, true);
  for (const int rankCount : onGpu() ? std::vector{2} : std::vector{2, 3, 30})
    EXPECT_TRUE(sameFlow(flowOnRanks(GetParam(), rankCount, volume.c, options), expected));
  const Volume small = rock({7, 8, 9}, 5);
  options.refine = 3;
  EXPECT_TRUE(sameFlow(flowOnRanks(GetParam(), 2, small.c, options), flowOf(small, options, true)));
}

TEST_P(FlowOnDevice, BudgetsHoldOrSayWhatIsNeeded) {
  const Volume volume = rock({40, 30, 20}, 6);
  const isoslab_flow_options options = along(ISOSLAB_AXIS_X, 0.1);
  const Flow expected = flowOf(volume, options);
  for (const uint64_t budget : {1, 100000, 700000}) {
    isoslab_set_host_budget(context, budget);
    ASSERT_TRUE(failsWith(flowOf(context, volume.c, options), ISOSLAB_ERROR_BUDGET, "host"));
    const uint64_t needed = isoslab_last_report(context)->needed_host_bytes;
    isoslab_set_host_budget(context, needed);
    EXPECT_TRUE(sameFlow(flowOf(context, volume.c, options), expected)) << budget;
    EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, needed);
  }
  if (!onGpu())
    return;
  isoslab_set_device_budget(context, 100000);
  ASSERT_TRUE(failsWith(flowOf(context, volume.c, options), ISOSLAB_ERROR_BUDGET, "device"));
  const uint64_t needed = isoslab_last_report(context)->needed_device_bytes;
  isoslab_set_device_budget(context, needed - 1);
  EXPECT_EQ(flowOf(context, volume.c, options).status, ISOSLAB_ERROR_BUDGET);
  isoslab_set_device_budget(context, needed);
  EXPECT_TRUE(sameFlow(flowOf(context, volume.c, options), expected));
  EXPECT_EQ(isoslab_last_report(context)->peak_device_bytes, needed);
}

TEST(FlowRanks, OneRanksFailureEndsThemAll) {
  const Volume volume = rock({19, 18, 24}, 7);
  const auto onLast =
      [&](const std::function<void(isoslab_context *, isoslab_flow_options &)> &act) {
        return flowOnRanks("cpu", 3, volume.c, along(0),
                           [&](int rank, auto *context, auto &options) {
                             if (rank == 2)
                               act(context, options);
                           });
      };
  for (const uint64_t budget : {1, 20000, 150000, 300000})
    EXPECT_TRUE(
        failsWith(onLast([&](auto *context, auto &) { isoslab_set_host_budget(context, budget); }),
                  ISOSLAB_ERROR_BUDGET, "host"));
  for (double limit : {0.0, 0.07, 0.3, 0.9})
    EXPECT_EQ(
        onLast([&](auto *context, auto &) {
          isoslab_set_progress(
              context,
              [](void *end, double done) -> int { return done < *static_cast<double *>(end); },
              &limit);
        }).status,
        ISOSLAB_CANCELLED);
  EXPECT_TRUE(failsWith(onLast([](auto *, auto &options) { options.threshold = 3; }),
                        ISOSLAB_ERROR_ARGUMENT, "different"));
  EXPECT_TRUE(
      failsWith(onLast([](auto *context, auto &) { isoslab_set_device(context, "cuda:15"); }),
                ISOSLAB_ERROR_DEVICE, "cuda"));
}

TEST(FlowInputs, HiddenCroppedAndStreamedSamplesOfAnyTypeAreAsNaN) {
  const Dims dims = {70, 9, 8};
  const Volume values = rock(dims, 8);
  const Bytes flags = randomFlags(values.sampleCount(), 3);
  const auto at = [&](int x, int y, int z) { return (z * dims[1] + y) * dims[0] + x; };
  Volume plain({68, 7, 6}, ISOSLAB_FLOAT64, [&](int x, int y, int z) -> double {
    const auto index = at(x + 1, y + 1, z + 1);
    return flags[index] & ISOSLAB_POINT_HIDDEN ? NAN : values.bytes[index];
  });
  const isoslab_flow_options options = along(ISOSLAB_AXIS_Y, 0.1);
  const Flow expected = flowOf(plain, options, true);
  isoslab_preparation crop = isoslab_preparation_defaults();
  std::fill_n(crop.border, 3, 1);
  for (const isoslab_type type : {ISOSLAB_INT16, ISOSLAB_UINT64, ISOSLAB_FLOAT32}) {
    Volume pairs({2 * dims[0], dims[1], dims[2]}, type,
                 [&](int x, int y, int z) { return x % 2 ? values.bytes[at(x / 2, y, z)] : 0; });
    pairs.c.dims[0] = dims[0];
    pairs.c.start[2] = -5;
    pairs.c.component_count = 2;
    pairs.c.component = 1;
    pairs.c.point_flags = flags.data();
    pairs.c.preparation = &crop;
    EXPECT_TRUE(sameFlow(flowOf(pairs, options, true), expected)) << type;
  }
  plain.c.samples = nullptr;
  plain.c.read_user = plain.bytes.data();
  plain.c.read = [](void *all, int64_t first, int64_t count, void *samples) {
    memcpy(samples, static_cast<double *>(all) + first * 68 * 7, count * 68 * 7 * sizeof(double));
    return ISOSLAB_OK;
  };
  EXPECT_TRUE(sameFlow(flowOf(plain, options, true), expected));
}

TEST(FlowInputs, AChainFindsTheThresholdAndProgressRises) {
  const Volume volume = rock({20, 20, 20}, 9);
  isoslab_flow_options options = along(0);
  const Flow expected = flowOf(volume, options);
  options.threshold = -1;
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume.c;
  chain.threshold_rule = ISOSLAB_THRESHOLD_OTSU;
  chain.flow = &options;
  const Context context("cpu");
  Watcher watcher;
  isoslab_set_progress(context, Watcher::look, &watcher);
  std::vector<double> &seen = watcher.fractions;
  uint64_t hostBytes = 0, deviceBytes = 0;
  ASSERT_EQ(isoslab_chain_needs(context, &chain, &hostBytes, &deviceBytes), ISOSLAB_OK);
  isoslab_set_host_budget(context, hostBytes);
  seen.clear();
  isoslab_result *result = nullptr;
  ASSERT_EQ(isoslab_run(context, &chain, &result), ISOSLAB_OK) << isoslab_error(context);
  EXPECT_EQ(result->flow->permeability[1], expected.permeability[1]);
  isoslab_result_destroy(result);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_GT(std::unique(seen.begin(), seen.end()) - seen.begin(), 15);
}

TEST(FlowInputs, WhatHasNotConvergedIsAnError) {
  const Volume volume = rock({20, 20, 20}, 9);
  const Context context("cpu");
  isoslab_flow_options options = along(ISOSLAB_AXIS_Y);
  options.maximum_iterations = 1;
  EXPECT_TRUE(failsWith(flowOf(context, volume.c, options), ISOSLAB_ERROR_NOT_CONVERGED,
                        "conduction along y"));
  options.maximum_iterations = 9;
  EXPECT_TRUE(failsWith(flowOf(context, volume.c, options), ISOSLAB_ERROR_NOT_CONVERGED,
                        "Stokes flow along y"));
}

TEST(FlowInputs, BadOnesAreRefused) {
  const Context context("cpu");
  using Change = std::function<void(isoslab_volume &, isoslab_flow_options &)>;
  const auto refuses = [&](isoslab_status status, const char *words, const Change &change) {
    Volume volume = poresOf({6, 5, 4}, [](int x, int, int) { return x > 0; });
    isoslab_flow_options options = along(0);
    change(volume.c, options);
    EXPECT_TRUE(failsWith(flowOf(context, volume.c, options), status, words));
  };
  const isoslab_status wrong = ISOSLAB_ERROR_ARGUMENT;
  refuses(wrong, "threshold", [](auto &, auto &options) { options.threshold = NAN; });
  refuses(wrong, "tolerance", [](auto &, auto &options) { options.tolerance = 0; });
  refuses(wrong, "split", [](auto &, auto &options) { options.refine = 0; });
  refuses(wrong, "axes", [](auto &, auto &options) { options.axes = 8; });
  refuses(wrong, "viscosity", [](auto &, auto &options) { options.viscosity = 0; });
  refuses(wrong, "83.3%", [](auto &, auto &options) { options.pore = ISOSLAB_PHASE_DEFAULT; });
  refuses(wrong, "perpendicular", [](auto &volume, auto &) { volume.direction[1] = 0.5; });
  refuses(wrong, "spacing", [](auto &volume, auto &) { volume.spacing[1] = 0; });
  refuses(wrong, "two axes", [](auto &volume, auto &) { volume.dims[0] = volume.dims[1] = 1; });
  refuses(wrong, "thick along z", [](auto &volume, auto &options) {
    volume.dims[2] = 1;
    options.axes = ISOSLAB_AXIS_Z;
  });
  refuses(ISOSLAB_ERROR_LIMIT, "ratio", [](auto &volume, auto &) { volume.spacing[1] = 101; });
  refuses(ISOSLAB_ERROR_LIMIT, "2^28",
          [](auto &volume, auto &) { std::fill_n(volume.dims, 2, 20000); });
  refuses(ISOSLAB_ERROR_BUDGET, "host", [](auto &volume, auto &) {
    std::fill_n(volume.dims, 2, 16000);
    volume.dims[2] = 1000000;
  });
  refuses(ISOSLAB_ERROR_IO, "read", [](auto &volume, auto &) {
    volume.samples = nullptr;
    volume.read = [](void *, int64_t, int64_t, void *) { return ISOSLAB_ERROR_IO; };
  });
}
