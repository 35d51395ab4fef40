#include "output/MeasureTables.h"

#include "common/Arrays.h"

#include <vtkDoubleArray.h>
#include <vtkNew.h>
#include <vtkTable.h>
#include <vtkTypeInt64Array.h>

#include <array>
#include <limits>
#include <type_traits>

namespace isoslab_vtk {
namespace {

constexpr size_t MostBins = 256;

// Whole numbers stay whole, so that a saved table has all their digits.
template <typename Value>
void AddColumn(vtkTable *table, const char *name, size_t rowCount, const Value &valueAt) {
  vtkNew<std::conditional_t<std::is_integral_v<decltype(valueAt(0))>, vtkTypeInt64Array,
                            vtkDoubleArray>>
      column;
  column->SetName(name);
  Allocate(column, static_cast<vtkIdType>(rowCount));
  for (size_t row = 0; row < rowCount; ++row) {
    column->SetValue(row, valueAt(row));
  }
  table->AddColumn(column);
}

} // namespace

void FillSummary(const isoslab_measures &measures, vtkTable *table) {
  const auto add = [table](const char *name, auto value) {
    AddColumn(table, name, 1, [value](size_t) { return value; });
  };
  add("threshold", measures.threshold);
  add("counted_voxels", measures.counted_voxels);
  add("pore_voxels", measures.pore_voxels);
  add("porosity", measures.porosity);
  add("connected_porosity_x", measures.connected_porosity[0]);
  add("connected_porosity_y", measures.connected_porosity[1]);
  add("connected_porosity_z", measures.connected_porosity[2]);
  add("percolating_porosity", measures.percolating_porosity);
  add("isolated_porosity", measures.isolated_porosity);
  add("bulk_volume", measures.bulk_volume);
  add("surface_area", measures.surface_area);
  add("specific_surface", measures.specific_surface);
  add("components", measures.component_count);
  add("largest_component_voxels", measures.largest_component_voxels);
  add("euler_number", measures.euler_number);
  add("mesh_area", measures.mesh_area);
  add("dimension", measures.dimension);
}

void FillSlices(const isoslab_measures &measures, vtkTable *table) {
  const size_t count = measures.slice_count;
  const uint64_t *counted = measures.slice_counted_voxels, *pores = measures.slice_pore_voxels;
  AddColumn(table, "slice", count,
            [&](size_t z) { return measures.first_slice + static_cast<int64_t>(z); });
  AddColumn(table, "porosity", count, [&](size_t z) {
    return counted[z] ? static_cast<double>(pores[z]) / static_cast<double>(counted[z])
                      : std::numeric_limits<double>::quiet_NaN();
  });
  AddColumn(table, "pore_voxels", count, [&](size_t z) { return pores[z]; });
  AddColumn(table, "counted_voxels", count, [&](size_t z) { return counted[z]; });
}

void FillSizes(const isoslab_measures &measures, vtkTable *table) {
  const size_t count = measures.size_class_count;
  AddColumn(table, "min_voxels", count, [](size_t k) { return int64_t{1} << k; });
  AddColumn(table, "max_voxels", count, [](size_t k) { return (int64_t{2} << k) - 1; });
  AddColumn(table, "components", count,
            [&](size_t k) { return measures.size_class_components[k]; });
  AddColumn(table, "voxels", count, [&](size_t k) { return measures.size_class_voxels[k]; });
}

void FillHistogram(const isoslab_histogram &histogram, bool isOfIntegers, vtkTable *table) {
  std::array<uint64_t, MostBins> counts;
  isoslab_histogram joined;
  isoslab_join_bins(&histogram, counts.size(), isOfIntegers ? 1 : 0, counts.data(), &joined);
  AddColumn(table, "value", joined.bin_count, [&](size_t bin) {
    return joined.lowest + static_cast<double>(bin) * joined.bin_width;
  });
  AddColumn(table, "voxels", joined.bin_count, [&](size_t bin) { return counts[bin]; });
}

void FillPaths(const isoslab_paths &paths, vtkTable *summary, vtkTable *wallDistances) {
  const auto add = [summary](const std::string &name, double value) {
    AddColumn(summary, name.c_str(), 1, [value](size_t) { return value; });
  };
  add("wall_distance_mean", paths.wall_mean);
  add("wall_distance_p10", paths.wall_percentile_10);
  add("wall_distance_median", paths.wall_median);
  add("wall_distance_p90", paths.wall_percentile_90);
  add("wall_distance_max", paths.wall_maximum);
  for (int axis = 0; axis < 3; ++axis) {
    add(std::string("tortuosity_") + "xyz"[axis], paths.tortuosity[axis]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    add(std::string("least_tortuosity_") + "xyz"[axis], paths.least_tortuosity[axis]);
  }
  AddColumn(wallDistances, "distance", paths.wall_bin_count,
            [&](size_t bin) { return static_cast<double>(bin) * paths.wall_bin_width; });
  AddColumn(wallDistances, "voxels", paths.wall_bin_count,
            [&](size_t bin) { return paths.wall_bin_voxels[bin]; });
}

} // namespace isoslab_vtk
