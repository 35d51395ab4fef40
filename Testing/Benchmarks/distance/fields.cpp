// Times isoslab_distance() from host memory to freshly allocated host memory, with a stage profile.
// Under mpirun the ranks share the grid, and each makes only its own part of the input.
//
//   isoslab_distance_benchmark [--case terrain|rock] [--dims X,Y,Z] [--devices reference,cpu,...]
//                              [--runs N] [--threads N] [--device-budget MiB] [--profile 0|1]
//
// "terrain" is the signed distance to a level set, and "rock" the exact transform of a mask.
// Speed-ups are over the first device, whose checksum the others must match. The checksum does not
// depend on the number of ranks either.
#include "../noise.h"
#include "../timing.h"
#include "isoslab.h"

#include <cinttypes>
#include <memory>
#include <numeric>
#include <thread>

#ifdef WITH_MPI
#include <mpi.h>
#endif

namespace {

struct Team {
#ifdef WITH_MPI
  Team() {
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMI_SIZE"))
      return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    isStarted = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.rank_count);
    ranks.minimum = [](void *, int64_t *values, size_t count) {
      MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), MPI_INT64_T, MPI_MIN,
                    MPI_COMM_WORLD);
      return ISOSLAB_OK;
    };
    ranks.exchange = [](void *, int to, const void *sent, size_t sentSize, int from, void *received,
                        size_t receivedSize) {
      MPI_Sendrecv(sent, static_cast<int>(sentSize), MPI_BYTE, to < 0 ? MPI_PROC_NULL : to, 0,
                   received, static_cast<int>(receivedSize), MPI_BYTE,
                   from < 0 ? MPI_PROC_NULL : from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      return ISOSLAB_OK;
    };
  }
  ~Team() {
    if (isStarted)
      MPI_Finalize();
  }
#endif

  // Also makes the ranks wait for each other.
  uint64_t sum(uint64_t value) const {
#ifdef WITH_MPI
    if (isStarted)
      MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
#endif
    return value;
  }

  isoslab_ranks ranks = isoslab_ranks_defaults();
  bool isStarted = false;
};

template <class Work> void forSlices(int64_t count, const Work &work) {
  std::vector<std::thread> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (size_t first = 0; first < threads.size(); first++)
    threads[first] = std::thread([&, first] {
      for (auto z = static_cast<int64_t>(first); z < count;
           z += static_cast<int64_t>(threads.size()))
        work(z);
    });
  for (std::thread &thread : threads)
    thread.join();
}

using Memory = std::unique_ptr<void, decltype(&free)>;

Memory allocate(size_t size) {
  return {malloc(std::max<size_t>(size, 1)), free};
}

// Hills of three sizes, which reach from a quarter of the grid's height to three quarters.
Memory makeTerrain(const isoslab_volume &piece) {
  const int64_t nx = piece.dims[0], slice = nx * piece.dims[1];
  std::vector<float> heights(slice);
  for (int64_t i = 0; i < slice; i++) {
    const int64_t row = i / nx;
    const auto x = static_cast<double>(i % nx), y = static_cast<double>(row);
    const double hills = 0.15 * sin(x / 61 + 1) * cos(y / 47) + 0.07 * sin((x + y) / 29) +
                         0.03 * cos(x / 11) * sin(y / 13);
    heights[i] = static_cast<float>(static_cast<double>(piece.whole_dims[2]) * (0.5 + hills));
  }
  Memory samples = allocate(slice * piece.dims[2] * sizeof(float));
  forSlices(piece.dims[2], [&](int64_t z) {
    for (int64_t i = 0; i < slice; i++)
      static_cast<float *>(samples.get())[z * slice + i] =
          static_cast<float>(piece.start[2] + z) - heights[i];
  });
  return samples;
}

// Non-zero in the solid.
Memory makeRock(const isoslab_volume &piece) {
  const int64_t nx = piece.dims[0], ny = piece.dims[1];
  Memory samples = allocate(nx * ny * piece.dims[2]);
  forSlices(piece.dims[2], [&](int64_t z) {
    std::vector<float> row(nx);
    for (int64_t y = 0; y < ny; y++) {
      noise_row(row.data(), nx, y, piece.start[2] + z);
      for (int64_t x = 0; x < nx; x++)
        static_cast<uint8_t *>(samples.get())[(z * ny + y) * nx + x] = 255 * row[x] >= 86;
    }
  });
  return samples;
}

uint64_t checksumOf(const void *distances, const isoslab_ranks &ranks, int64_t slice) {
  std::vector<uint64_t> sums(ranks.slice_count);
  forSlices(ranks.slice_count, [&](int64_t z) {
    const uint32_t *bits = static_cast<const uint32_t *>(distances) + z * slice;
    uint64_t sum = 0;
    for (int64_t i = 0; i < slice; i++)
      sum += bits[i] * static_cast<uint64_t>(2 * ((ranks.first_slice + z) * slice + i) + 1);
    sums[z] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), uint64_t{0});
}

void printProfile(const isoslab_distance_report &work, const isoslab_report &report) {
  std::printf("           seed %.1f, upload %.1f, solve %.1f, exchange %.1f, download %.1f, finish "
              "%.1f ms\n"
              "           %" PRIu64 " sweeps, %" PRIu64 " tile visits, %" PRIu64
              " exchanges, %" PRIu64 " slabs, %" PRIu64 " MiB on the device\n",
              1e3 * work.seed_seconds, 1e3 * work.upload_seconds, 1e3 * work.solve_seconds,
              1e3 * work.exchange_seconds, 1e3 * work.download_seconds, 1e3 * work.finish_seconds,
              work.sweep_count, work.tile_visit_count, work.exchange_count, report.slab_count,
              report.peak_device_bytes >> 20);
}

} // namespace

int main(int argc, char **argv) {
  auto number = [&](const char *name, const char *fallback) {
    return atoi(flagValue(argc, argv, name, fallback).c_str());
  };
  const std::string name = flagValue(argc, argv, "--case", "terrain");
  const bool isRock = name == "rock";
  const std::string dimsText =
      flagValue(argc, argv, "--dims", isRock ? "512,512,512" : "500,500,400");
  const std::vector<std::string> dims = splitAtCommas(dimsText);
  if (dims.size() != 3 || (!isRock && name != "terrain") || number("--runs", "5") < 1) {
    std::fprintf(stderr, "--case is terrain or rock, --dims is X,Y,Z and --runs is at least 1\n");
    return 2;
  }

  Team team;
  isoslab_ranks &ranks = team.ranks;
  isoslab_volume piece = isoslab_volume_defaults();
  for (int axis = 0; axis < 3; axis++)
    piece.whole_dims[axis] = piece.dims[axis] = std::max(atoi(dims[axis].c_str()), 1);
  const int64_t slice = piece.dims[0] * piece.dims[1], length = piece.dims[2];
  const int64_t end = length * (ranks.rank + 1) / ranks.rank_count;
  ranks.first_slice = length * ranks.rank / ranks.rank_count;
  ranks.slice_count = end - ranks.first_slice;
  piece.start[2] = std::max<int64_t>(ranks.first_slice - 1, 0);
  piece.dims[2] = std::min(end + 1, length) - piece.start[2];
  const Memory samples = isRock ? makeRock(piece) : makeTerrain(piece);
  piece.samples = samples.get();
  piece.type = isRock ? ISOSLAB_UINT8 : ISOSLAB_FLOAT32;

  isoslab_distance_report work = isoslab_distance_report_defaults();
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = isRock ? ISOSLAB_FROM_MASK : ISOSLAB_FROM_LEVEL_SET;
  options.exact = options.is_unsigned = isRock;
  options.ranks = &ranks;
  options.report = &work;

  const bool prints = ranks.rank == 0;
  if (prints)
    std::printf("%s %s on %d rank(s)\n", name.c_str(), dimsText.c_str(), ranks.rank_count);
  double firstTime = 0;
  uint64_t firstChecksum = 0;
  for (const std::string &device :
       splitAtCommas(flagValue(argc, argv, "--devices", "reference,cpu,cuda,opencl"))) {
    const std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context(
        isoslab_context_create(), isoslab_context_destroy);
    isoslab_set_device_budget(context.get(), static_cast<uint64_t>(number("--device-budget", "0"))
                                                 << 20);
    isoslab_status status = isoslab_set_threads(context.get(), number("--threads", "0"));
    if (status == ISOSLAB_OK)
      status = isoslab_set_device(context.get(), device.c_str());
    uint64_t checksum = 0;
    auto run = [&] {
      const Memory distances = allocate(slice * ranks.slice_count * sizeof(float));
      team.sum(0);
      const double time = millisecondsOf([&] {
        status = isoslab_distance(context.get(), &piece, &options,
                                  static_cast<float *>(distances.get()));
      });
      if (status == ISOSLAB_OK)
        checksum = team.sum(checksumOf(distances.get(), ranks, slice));
      return time - 1e3 * isoslab_last_report(context.get())->open_seconds;
    };
    std::vector<double> times;
    for (int left = device == "reference" ? 1 : number("--runs", "5");
         left > 0 && status == ISOSLAB_OK; left--)
      times.push_back(run());
    isoslab_set_profiling(context.get(), 1);
    if (status == ISOSLAB_OK && isoslab_last_report(context.get())->peak_device_bytes &&
        number("--profile", "1"))
      run();
    if (status != ISOSLAB_OK) {
      std::fprintf(stderr, "%s: %s\n", device.c_str(), isoslab_error(context.get()));
      return 1;
    }
    if (firstTime == 0) {
      firstTime = median(times);
      firstChecksum = checksum;
    }
    if (prints) {
      std::printf("%-10s %.1f ms (%.1fx), first call %.1f ms, checksum %016" PRIx64 "\n",
                  device.c_str(), median(times), firstTime / median(times), times[0], checksum);
      printProfile(work, *isoslab_last_report(context.get()));
      std::fflush(stdout);
    }
    if (checksum != firstChecksum) {
      std::fprintf(stderr, "%s: the result differs from the first device's\n", device.c_str());
      return 1;
    }
  }
}
