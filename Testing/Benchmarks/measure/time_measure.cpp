// Times isoslab_measure() on the rock case, for benchmark_measure.py. Prints a line of JSON for
// each device, and with --save also writes the samples for the peer.
#include "../files/parallel.h"
#include "../noise.h"
#include "../timing.h"

#include <isoslab_pipeline.h>

#include <cinttypes>
#include <cmath>
#include <fstream>
#include <memory>

namespace {

using Measures = std::unique_ptr<isoslab_measures, void (*)(isoslab_measures *)>;

std::vector<uint8_t> makeRock(const int64_t dims[3], int threadCount) {
  std::vector<uint8_t> samples(dims[0] * dims[1] * dims[2]);
  RunJobs(threadCount, dims[2], 0, [&](uint64_t z, uint8_t *) {
    std::vector<float> row(dims[0]);
    uint8_t *out = samples.data() + z * dims[0] * dims[1];
    for (uint32_t y = 0; y < dims[1]; y++) {
      noise_row(row.data(), dims[0], y, z);
      for (float value : row)
        *out++ = static_cast<uint8_t>(255.0F * value);
    }
    return true;
  });
  return samples;
}

void printNumbers(const isoslab_measures &m) {
  std::printf("\"numbers\": {\"otsu\": %.17g, \"pore_voxels\": %" PRIu64
              ", \"components\": %" PRIu64 ", \"largest\": %" PRIu64 ", \"euler_number\": %" PRId64
              ", \"mesh_area\": %.17g, \"connected\": [%.17g, %.17g, %.17g], \"isolated\": %.17g"
              ", \"middle_slice_pores\": %" PRIu64 "}",
              m.histogram->threshold, m.pore_voxels, m.component_count, m.largest_component_voxels,
              m.euler_number, m.mesh_area, m.connected_porosity[0], m.connected_porosity[1],
              m.connected_porosity[2], m.isolated_porosity, m.slice_pore_voxels[m.slice_count / 2]);
}

// What the command and ParaView do by default. It is NaN after a failure.
double millisecondsWithPaths(isoslab_context *context, const isoslab_volume &volume,
                             const isoslab_measure_options &options, int runs) {
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume;
  chain.measure = &options;
  chain.with_paths = 1;
  std::vector<double> times;
  for (int run = 0; run < runs; run++) {
    isoslab_result *result = nullptr;
    times.push_back(millisecondsOf([&] { isoslab_run(context, &chain, &result); }));
    const bool isWhole = result && result->paths;
    isoslab_result_destroy(result);
    if (!isWhole)
      return NAN;
  }
  return median(times);
}

// The volume has no handle, so each call uploads it again.
bool timeDevice(isoslab_context *context, const isoslab_volume &volume, double threshold,
                int runs) {
  isoslab_measure_options options = isoslab_measure_defaults();
  options.threshold = threshold;
  options.with_histogram = 1;
  Measures measures(nullptr, isoslab_measures_destroy);
  std::vector<double> times;
  double opening = 0;
  for (int run = 0; run <= runs + 1; run++) {
    isoslab_set_profiling(context, run > runs);
    isoslab_measures *result = nullptr;
    times.push_back(millisecondsOf([&] { isoslab_measure(context, &volume, &options, &result); }));
    measures.reset(result);
    if (!result)
      return false;
    opening += run == 0 ? 1e3 * isoslab_last_report(context)->open_seconds : 0;
  }
  const isoslab_report report = *isoslab_last_report(context);
  isoslab_set_profiling(context, 0);
  const double withPaths = millisecondsWithPaths(context, volume, options, std::min(runs, 3));
  if (std::isnan(withPaths))
    return false;
  std::printf(
      "{\"device\": \"%s\", \"threads\": %d, \"open_ms\": %.1f, \"first_ms\": %.1f, "
      "\"ms\": %.2f, \"stages\": {\"upload\": %.2f, \"histogram\": %.2f, \"classify\": %.2f, "
      "\"count\": %.2f, \"join\": %.2f, \"area\": %.2f, \"download\": %.2f, "
      "\"joiner\": %.2f}, ",
      report.device, isoslab_thread_count(context), opening, times[0] - opening,
      median({times.begin() + 1, times.end() - 1}), 1e3 * report.upload_seconds,
      1e3 * report.cut_seconds, 1e3 * report.classify_seconds, 1e3 * report.count_seconds,
      1e3 * report.weld_seconds, 1e3 * report.emit_seconds, 1e3 * report.download_seconds,
      1e3 * report.finish_seconds);
  std::printf("\"with_paths_ms\": %.1f, ", withPaths);
  printNumbers(*measures);
  std::puts("}");
  return true;
}

} // namespace

int main(int argc, char **argv) {
  const auto number = [&](const char *name, const char *fallback) {
    return std::atof(flagValue(argc, argv, name, fallback).c_str());
  };
  const std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context(
      isoslab_context_create(), isoslab_context_destroy);
  isoslab_volume volume = isoslab_volume_defaults();
  volume.dims[0] = volume.dims[1] = static_cast<int64_t>(number("--side", "1000"));
  volume.dims[2] = static_cast<int64_t>(number("--slices", "570"));
  const std::vector<uint8_t> samples = makeRock(volume.dims, isoslab_thread_count(context.get()));
  volume.samples = samples.data();
  volume.type = ISOSLAB_UINT8;
  if (const std::string path = flagValue(argc, argv, "--save", ""); !path.empty()) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(reinterpret_cast<const char *>(samples.data()), samples.size()).flush()) {
      std::perror(path.c_str());
      return 1;
    }
  }
  for (const std::string &device : splitAtCommas(flagValue(argc, argv, "--devices", "cpu"))) {
    if (isoslab_set_device(context.get(), device.c_str()) != ISOSLAB_OK ||
        !timeDevice(context.get(), volume, number("--threshold", "85.5"),
                    std::max(1, static_cast<int>(number("--runs", "5"))))) {
      std::fprintf(stderr, "%s: %s\n", device.c_str(), isoslab_error(context.get()));
      return 1;
    }
  }
  return 0;
}
