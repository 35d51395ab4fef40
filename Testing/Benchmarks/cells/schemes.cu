// Times the schemes that the library does not use beside those that it does, on tetrahedra and one
// CUDA device: two triangle slots for every cell, separate launches for cells with one triangle and
// with two, and CUB's device-wide scan and sort.
//
//   isoslab_cell_schemes [--cubes 200]
#include "harness.cuh"

#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

ISOSLAB_KERNEL void fill_slots(ISOSLAB_KERNEL_PARAMETERS, uchar2 *is_filled) {
  const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;
  const uint64_t index = isoslab_item();
  if (index >= pass.cell_count)
    return;
  isoslab_cell cell = isoslab_cell_at(&pass, &arrays, index);
  for (uint32_t corner = 0; corner < 4; corner++)
    cell.inside |= isoslab_side_of(ISOSLAB_TYPE_FLOAT, samples,
                                   isoslab_corner_id(&pass, &arrays, cell, corner), pass.threshold)
                   << corner;
  const uint32_t count = shapes->cases[cell.inside][0];
  is_filled[index] = make_uchar2(count > 0, count > 1);
  if (count > 0)
    isoslab_cut_into_float(&pass, &arrays, cell, uint32_t(2 * index));
}

ISOSLAB_KERNEL void cut_chosen(ISOSLAB_KERNEL_PARAMETERS, const uint32_t *chosen, uint32_t count) {
  const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;
  if (isoslab_item() < count)
    isoslab_cut_crossed_float(&pass, &arrays, chosen[isoslab_item()]);
}

ISOSLAB_KERNEL void make_keys(ISOSLAB_KERNEL_PARAMETERS, int id_bits) {
  const uint32_t use = uint32_t(isoslab_item());
  if (use >= pass.use_count)
    return;
  static_cast<uint64_t *>(scratch)[use] =
      uint64_t(edges[use].inside) << id_bits | edges[use].outside;
  sorted_uses[use] = use;
}

struct HasOneTriangle {
  __device__ bool operator()(uint32_t number) const {
    return firstTriangles[number + 1] - firstTriangles[number] == 1;
  }
  const uint32_t *firstTriangles;
};

struct Corners {
  isoslab_edge edges[3];
};

struct Outcome {
  double milliseconds;
  size_t bytes; // on the device, with the input
  std::vector<char> mesh;
};

static void print(const char *name, double milliseconds) {
  std::printf("  %-58s %7.3f ms\n", name, milliseconds);
}

static Outcome runLibrary(const Lattice &lattice, uint64_t *counts) {
  isoslab_context *context = isoslab_context_create();
  isoslab_set_device(context, "cuda");
  const isoslab_unstructured grid = lattice.describe();
  const double isovalue = float(latticeIsovalue);
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &isovalue;
  options.isovalue_count = 1;
  isoslab_mesh *mesh = nullptr;
  std::vector<double> times;
  for (int run = 0; run < 11; run++) {
    isoslab_mesh_destroy(mesh);
    times.push_back(
        millisecondsOf([&] { isoslab_contour_unstructured(context, &grid, &options, &mesh); }));
    if (!mesh || mesh->triangle_count == 0) {
      std::printf("no surface. %s\n", isoslab_error(context));
      std::exit(1);
    }
  }
  Outcome outcome = {median({times.begin() + 2, times.end()}),
                     isoslab_last_report(context)->peak_device_bytes,
                     {}};
  counts[0] = mesh->point_count;
  counts[1] = mesh->triangle_count;
  for (const void *array : {mesh->points, static_cast<void *>(mesh->normals), mesh->triangles})
    outcome.mesh.insert(outcome.mesh.end(), static_cast<const char *>(array),
                        static_cast<const char *>(array) + 12 * counts[array == mesh->triangles]);
  isoslab_mesh_destroy(mesh);
  isoslab_context_destroy(context);
  return outcome;
}

// It is told the surface's size, and welds and emits with the library's kernels.
static Outcome runNaively(Harness device, const uint64_t *counts) {
  device.allocateTriangles(counts[1]);
  Harness slots = device;
  const int slotCount = int(2 * device.pass.cell_count);
  slots.arrays.edges = device.allocate<isoslab_edge>(3 * size_t(slotCount));
  slots.arrays.normals = device.allocate<isoslab_fixed_vector>(slotCount);
  uint8_t *isFilled = device.allocate<uint8_t>(slotCount);
  uint32_t *keptCount = device.allocate<uint32_t>(1);
  const size_t pointsSize = 24 * counts[0], meshSize = pointsSize + 12 * counts[1];
  uint8_t *output = device.allocate<uint8_t>(meshSize);
  char *mesh;
  check(cudaMallocHost(&mesh, meshSize));
  auto compact = [&](auto *from, auto *to) {
    device.cub([&](void *space, size_t &size) {
      return cub::DeviceSelect::Flagged(space, size, from, isFilled, to, keptCount, slotCount);
    });
  };
  const double time = deviceMilliseconds([&] {
    slots.launch(fill_slots, slots.pass.cell_count, reinterpret_cast<uchar2 *>(isFilled));
    compact(reinterpret_cast<Corners *>(slots.arrays.edges),
            reinterpret_cast<Corners *>(device.arrays.edges));
    compact(slots.arrays.normals, device.arrays.normals);
    device.sortInBuckets();
    device.scan(device.arrays.numbers, device.pass.use_count);
    device.launch(number_slots, device.pass.use_count);
    device.launch(
        emit_points_float, counts[0],
        isoslab_cell_piece{0, 0, uint32_t(counts[0]), 0, {0, uint32_t(pointsSize / 2), 0, 0}},
        output);
    device.launch(emit_triangles, counts[1], isoslab_cell_piece{0, 0, uint32_t(counts[1]), 0, {}},
                  output + pointsSize);
    check(cudaMemcpy(mesh, output, meshSize, cudaMemcpyDeviceToHost));
  });
  return {time, device.allocatedBytes, {mesh, mesh + meshSize}};
}

static void selectAndCount(Harness &device) {
  isoslab_cell_pass &pass = device.pass;
  isoslab_cell_arrays &arrays = device.arrays;
  arrays.sides = device.allocate<uint8_t>(pass.point_count);
  arrays.first_slots = device.allocate<uint32_t>(pass.point_count + 1);
  arrays.masks = device.allocate<uint32_t>(pass.word_count);
  arrays.first_crossed = device.allocate<uint32_t>(pass.word_count + 1);
  print("classify_points",
        deviceMilliseconds([&] { device.launch(classify_points, pass.point_count); }));
  print("mark_cells", deviceMilliseconds([&] {
          device.launch(mark_cells, pass.cell_count / ISOSLAB_MARK_TURNS + 1);
        }));
  device.scan(arrays.first_crossed, pass.word_count);
  pass.crossed_count = Harness::fetch(arrays.first_crossed + pass.word_count);
  arrays.crossed = device.allocate<uint64_t>(pass.crossed_count);
  arrays.first_triangles = device.allocate<uint32_t>(pass.crossed_count + 1);
  auto list = [&] { device.launch(list_words, pass.word_count); };
  print("list_words", deviceMilliseconds(list));
  print("count_crossed",
        deviceMilliseconds([&] { device.launch(count_crossed, pass.crossed_count); }, list));
  device.scan(arrays.first_triangles, pass.crossed_count);
  device.allocateTriangles(Harness::fetch(arrays.first_triangles + pass.crossed_count));
}

static void compareCuts(Harness &device) {
  const uint32_t count = device.pass.crossed_count;
  uint32_t *chosen = device.allocate<uint32_t>(count + 1);
  print("cut, in one launch", deviceMilliseconds([&] { device.launch(cut_float, count); }));
  print("  instead: sort out cells with one triangle", deviceMilliseconds([&] {
          device.cub([&](void *space, size_t &size) {
            return cub::DevicePartition::If(space, size, thrust::counting_iterator<uint32_t>(0),
                                            chosen, chosen + count, int(count),
                                            HasOneTriangle{device.arrays.first_triangles});
          });
        }));
  const uint32_t ones = Harness::fetch(chosen + count);
  print("  and then cut in two launches", deviceMilliseconds([&] {
          device.launch(cut_chosen, ones, chosen, ones);
          device.launch(cut_chosen, count - ones, chosen + ones, count - ones);
        }));
}

static void compareSorts(Harness &device) {
  const uint32_t count = device.pass.use_count;
  print("sort the uses in buckets", deviceMilliseconds([&] { device.sortInBuckets(); }));
  print("  of which rank_keys", deviceMilliseconds([&] { device.launch(rank_keys, count); }));
  int idBits = 1;
  while (uint64_t(device.pass.point_count) >> idBits)
    idBits++;
  uint64_t *otherKeys = device.allocate<uint64_t>(count);
  print("  instead: cub::DeviceRadixSort", deviceMilliseconds([&] {
          device.launch(make_keys, count, idBits);
          cub::DoubleBuffer<uint64_t> keys(static_cast<uint64_t *>(device.arrays.scratch),
                                           otherKeys);
          cub::DoubleBuffer<uint32_t> uses(device.arrays.sorted_uses, device.arrays.numbers);
          device.cub([&](void *space, size_t &size) {
            return cub::DeviceRadixSort::SortPairs(space, size, keys, uses, int(count), 0,
                                                   2 * idBits);
          });
        }));
}

static void scanSums(uint64_t *sums, uint64_t first, uint64_t count) {
  const uint64_t tiles = (count + ISOSLAB_SCAN_TILE - 1) / ISOSLAB_SCAN_TILE;
  scan_tiles<<<unsigned(tiles), ISOSLAB_GROUP>>>(sums, first, count);
  if (tiles > 1) {
    scanSums(sums, first + count, tiles);
    add_tile_offsets<<<groupsFor(count), ISOSLAB_GROUP>>>(sums, first, count);
  }
}

// The longest of the four scans: a count for each point.
static void compareScans(Harness &device) {
  const uint32_t count = device.pass.point_count, tiles = count / ISOSLAB_COUNT_TILE + 1;
  uint32_t *counts = device.arrays.first_slots;
  uint64_t *sums = device.allocate<uint64_t>(2 * tiles + 4);
  print("scan the buckets' sizes, with cub::BlockScan", deviceMilliseconds([&] {
          sum_count_tiles<<<tiles, ISOSLAB_GROUP>>>(counts, count, sums);
          scanSums(sums, 0, tiles + 1);
          scan_count_tiles<<<tiles, ISOSLAB_GROUP>>>(counts, count, sums);
        }));
  print("  instead: cub::DeviceScan", deviceMilliseconds([&] { device.scan(counts, count); }));
}

int main(int argc, char **argv) {
  const Lattice lattice(std::max(1, std::atoi(flagValue(argc, argv, "--cubes", "200").c_str())),
                        ISOSLAB_CELL_TETRAHEDRON, false);
  uint64_t counts[2];
  const Outcome library = runLibrary(lattice, counts);
  Harness device(lattice);
  const Outcome naive = runNaively(device, counts);
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, 0));
  const double input = double(device.inputBytes) / (1 << 20),
               own = double(library.bytes) / (1 << 20) - input,
               other = double(naive.bytes) / (1 << 20) - input;
  std::printf("%s. From a resident grid of %.0f MiB to the mesh in host memory:\n", properties.name,
              input);
  std::printf("  Isoslab %.2f ms and %.0f MiB more; two slots a cell %.2f ms and %.0f MiB more\n",
              library.milliseconds, own, naive.milliseconds, other);
  std::printf("  faster: %s; under a quarter of the working memory: %s; the meshes %s\n",
              library.milliseconds < naive.milliseconds ? "met" : "MISSED",
              4 * own < other ? "met" : "MISSED",
              library.mesh == naive.mesh ? "are equal" : "DIFFER");
  std::printf("Kernels:\n");
  selectAndCount(device);
  compareCuts(device);
  compareSorts(device);
  compareScans(device);
  return library.mesh == naive.mesh ? 0 : 1;
}
