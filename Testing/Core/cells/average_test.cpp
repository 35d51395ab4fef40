// Averages of cells: against plain sums, in any budget, and across blocks.
#include "grids.h"

#include "isoslab_average.h"

#include <cfloat>
#include <cmath>
#include <map>
#include <random>

namespace {

// A volume or a grid with values on its cells.
struct Block {
  Block(Dims dims, isoslab_type type, const std::function<double(int, int, int)> &field,
        int components = 1)
      : values({std::max<int64_t>(dims[0] - 1, 1), std::max<int64_t>(dims[1] - 1, 1),
                std::max<int64_t>(dims[2] - 1, 1)},
               type, field, components),
        volume(values.c), averages(dims[0] * dims[1] * dims[2] * isoslab_type_size(type)) {
    std::copy(dims.begin(), dims.end(), volume.dims);
    c.volume = &volume;
    c.averages = averages.data();
  }
  Block(const Grid &cells, isoslab_type type, const std::function<double(int)> &field)
      : values({int64_t(cells.types.size()), 1, 1}, type,
               [&](int cell, int, int) { return field(cell); }),
        input(std::make_unique<Input>(cells)),
        averages(cells.positions.size() * isoslab_type_size(type)) {
    input->c.samples = values.c.samples;
    input->c.sample_count = cells.types.size();
    input->c.type = type;
    c.grid = &input->c;
    c.averages = averages.data();
  }
  Block(const Block &) = delete;
  double at(size_t point) const { return valueAt(averages.data(), values.c.type, point); }

  Volume values;
  isoslab_volume volume{};
  std::unique_ptr<Input> input;
  Bytes averages;
  isoslab_cell_block c = isoslab_cell_block_defaults();
};

isoslab_status average(Context &context, const std::vector<Block *> &blocks) {
  std::vector<isoslab_cell_block> list;
  for (Block *block : blocks) {
    std::fill(block->averages.begin(), block->averages.end(), 0xAB);
    list.push_back(block->c);
  }
  return isoslab_average_cells(context, list.data(), list.size(), ISOSLAB_MARCHING_CUBES, nullptr,
                               nullptr);
}

// Of both signs and many magnitudes.
double wild(int x, int y = 0, int z = 0) {
  std::minstd_rand random(1 + x + 1000 * y + 100000 * z);
  random.discard(3);
  const double size = std::ldexp(double(random() % 1000003) / 7, int(random() % 60) - 40);
  return random() % 3 ? size : -size;
}

class Averages : public DeviceTest {
protected:
  // Also in the smallest budgets that the errors state.
  void expectReferenceBytes(Block &block, bool inSmallestBudgets) {
    Context reference("reference");
    ASSERT_EQ(average(reference, {&block}), ISOSLAB_OK) << isoslab_error(reference);
    const Bytes expected = block.averages;
    ASSERT_EQ(average(context, {&block}), ISOSLAB_OK) << isoslab_error(context);
    EXPECT_TRUE(block.averages == expected);
    if (!inSmallestBudgets || (block.c.volume && !onGpu()))
      return;
    Context small(GetParam());
    isoslab_set_device_budget(small, 1);
    isoslab_set_host_budget(small, 1000);
    ASSERT_EQ(average(small, {&block}), ISOSLAB_ERROR_BUDGET);
    const isoslab_report needs = *isoslab_last_report(small);
    isoslab_set_device_budget(small, needs.needed_device_bytes);
    isoslab_set_host_budget(small, needs.needed_host_bytes);
    ASSERT_EQ(average(small, {&block}), ISOSLAB_OK) << isoslab_error(small);
    EXPECT_TRUE(block.averages == expected);
    EXPECT_LE(isoslab_last_report(small)->peak_device_bytes, needs.needed_device_bytes);
    EXPECT_LE(isoslab_last_report(small)->peak_host_bytes, needs.needed_host_bytes);
  }
};
FOR_ALL_DEVICES(Averages);

TEST_P(Averages, WithEveryFeatureAtOnce) {
  Block volume({6, 4, 5}, ISOSLAB_FLOAT32, wild, 2);
  const Bytes flags = randomFlags(60, 1);
  volume.volume.cell_flags = flags.data();
  expectReferenceBytes(volume, true);
  Grid cells = randomGrid(Kind::Mixed, 3, 2);
  cells.cellFlags = randomFlags(cells.types.size(), 3);
  Block grid(cells, ISOSLAB_FLOAT64, [](int cell) { return cell == 5 ? INFINITY : wild(cell); });
  expectReferenceBytes(grid, false);
}

TEST_P(Averages, OfLargerGridsAreTheSameInAnyBudgetAndOnAnyThreads) {
  isoslab_set_threads(context, 3);
  Block grid(randomGrid(Kind::Hexahedra, 21, 4), ISOSLAB_FLOAT32, [](int i) { return wild(i); });
  expectReferenceBytes(grid, true);
  for (const Dims dims : {Dims{140, 9, 8}, {1, 30, 20}, {30, 1, 1}}) {
    Block volume(dims, ISOSLAB_FLOAT64, wild);
    expectReferenceBytes(volume, true);
  }
}

TEST_P(Averages, AreThePlainMeansInEveryType) {
  Grid cells = randomGrid(Kind::Mixed, 4, 5);
  cells.cellFlags = randomFlags(cells.types.size(), 6);
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; type++) {
    Block grid(cells, isoslab_type(type), [type](int cell) {
      return type >= ISOSLAB_FLOAT32 ? wild(cell) : cell * 37 % 250 - (type % 2 ? 0 : 125);
    });
    ASSERT_EQ(average(context, {&grid}), ISOSLAB_OK) << isoslab_error(context);
    std::vector<long double> sums(cells.positions.size()), counts = sums, sizes = sums;
    for (size_t cell = 0; cell < cells.types.size(); cell++) {
      const double value = valueAt(grid.values.c.samples, isoslab_type(type), cell);
      for (const int64_t id : cells.cellFlags[cell] & 40 ? Ids() : cells.cell(cell)) {
        sums[id] += value;
        sizes[id] += std::abs(value);
        counts[id]++;
      }
    }
    for (size_t i = 0; i < sums.size(); i++) {
      const double mean = counts[i] > 0 ? double(sums[i] / counts[i]) : 0;
      if (type == ISOSLAB_FLOAT64)
        ASSERT_NEAR(grid.at(i), mean, DBL_EPSILON * sizes[i]);
      else
        ASSERT_EQ(grid.at(i), type == ISOSLAB_FLOAT32 ? float(mean) : std::round(mean)) << type;
    }
  }
}

TEST_P(Averages, KeepExtremeValues) {
  const std::vector<double> row{DBL_MAX,   DBL_MAX, 1e-320, 1e-320, INFINITY,
                                -INFINITY, -0.1,    -0.1,   NAN};
  Block line({10, 1, 1}, ISOSLAB_FLOAT64, [&](int x, int, int) { return row[x]; });
  ASSERT_EQ(average(context, {&line}), ISOSLAB_OK) << isoslab_error(context);
  const std::vector<double> means{DBL_MAX, DBL_MAX,   DBL_MAX / 2, 1e-320, INFINITY,
                                  NAN,     -INFINITY, -0.1,        NAN,    NAN};
  for (size_t i = 0; i < means.size(); i++)
    EXPECT_TRUE(std::isnan(means[i]) ? std::isnan(line.at(i)) : line.at(i) == means[i]) << i;
}

// The cells with this remainder, and a ghost of every fifth other one.
Grid pieceOf(const Grid &whole, int64_t remainder, Ids &cells, std::map<int64_t, int64_t> &points) {
  Grid piece;
  for (int64_t cell = 0; cell < int64_t(whole.types.size()); cell++) {
    if (cell % 3 != remainder && cell % 5 != 0)
      continue;
    Ids ids = whole.cell(cell);
    for (int64_t &id : ids)
      id = points.count(id) ? points[id] : points[id] = piece.addPoint(whole.positions[id]);
    piece.addCell(whole.types[cell], ids);
    piece.cellFlags.resize(piece.types.size());
    piece.cellFlags.back() = cell % 3 != remainder;
    cells.push_back(cell);
  }
  return piece;
}

TEST_P(Averages, OfPiecesAreThoseOfTheWholeGrid) {
  const Grid grid = randomGrid(Kind::Mixed, 5, 7);
  Block whole(grid, ISOSLAB_FLOAT64, [](int cell) { return wild(cell); });
  ASSERT_EQ(average(context, {&whole}), ISOSLAB_OK) << isoslab_error(context);
  std::unique_ptr<Block> pieces[3];
  std::map<int64_t, int64_t> points[3];
  for (int i = 0; i < 3; i++) {
    Ids cells;
    const Grid piece = pieceOf(grid, i, cells, points[i]);
    pieces[i] = std::make_unique<Block>(piece, ISOSLAB_FLOAT64,
                                        [&](int cell) { return wild(int(cells[cell])); });
  }
  ASSERT_EQ(average(context, {&*pieces[0], &*pieces[1], &*pieces[2]}), ISOSLAB_OK);
  for (int i = 0; i < 3; i++)
    for (const auto &[inWhole, inPiece] : points[i])
      ASSERT_EQ(pieces[i]->at(inPiece), whole.at(inWhole));
}

TEST(Average, LeavesBlocksApartThatLieOnTopOfEachOther) {
  Block cold({4, 4, 4}, ISOSLAB_FLOAT32, [](int, int, int) { return 1; });
  Block hot({4, 4, 4}, ISOSLAB_FLOAT32, [](int, int, int) { return 3; });
  Context context("cpu");
  ASSERT_EQ(average(context, {&cold, &hot}), ISOSLAB_OK);
  for (size_t i = 0; i < 64; i++)
    ASSERT_TRUE(cold.at(i) == 1 && hot.at(i) == 3);
  hot.volume.origin[0] = 3.0001; // as if it had been rounded
  ASSERT_EQ(average(context, {&cold, &hot}), ISOSLAB_OK);
  for (size_t i = 0; i < 64; i++)
    ASSERT_TRUE(cold.at(i) == (i % 4 == 3 ? 2 : 1) && hot.at(i) == (i % 4 == 0 ? 2 : 3));
  Block patch(randomGrid(Kind::Hexahedra, 1, 1), ISOSLAB_FLOAT32, [](int) { return 7; });
  patch.c.dimension = 2; // its points must be equal to be shared, but the images' need not
  ASSERT_EQ(average(context, {&cold, &patch, &hot}), ISOSLAB_OK);
  EXPECT_TRUE(cold.at(3) == 2 && hot.at(0) == 2);
  isoslab_set_host_budget(context, 500);
  EXPECT_TRUE(failsWith(average(context, {&cold, &hot}), context, ISOSLAB_ERROR_BUDGET, "seams"));
}

TEST(Average, RefusesBadCells) {
  Block grid(randomGrid(Kind::Mixed, 2, 8), ISOSLAB_FLOAT32, [](int) { return 0; });
  Context context("cpu");
  reinterpret_cast<int64_t *>(grid.input->connectivity.data())[1] = -1;
  EXPECT_TRUE(failsWith(average(context, {&grid}), context, ISOSLAB_ERROR_ARGUMENT,
                        "cell 0 has point id -1"));
  reinterpret_cast<int64_t *>(grid.input->offsets.data())[1] = 1 << 20;
  EXPECT_TRUE(
      failsWith(average(context, {&grid}), context, ISOSLAB_ERROR_ARGUMENT, "offsets of cell 0"));
  grid.input->c.sample_count--;
  EXPECT_TRUE(
      failsWith(average(context, {&grid}), context, ISOSLAB_ERROR_ARGUMENT, "needs a value"));
}

} // namespace
