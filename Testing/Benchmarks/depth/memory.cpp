// Times wire scans from memory to memory on each device, and from a cached file to files.
//
//   isoslab_depth_benchmark [--size 2048] [--images 600] [--depths 200] [--runs 5] [--rows 0]
//       [--devices cpu,cuda,opencl] [--reference-rows ALL] [--precision float|double]
//       [--command PATH/isoslab] [--folder /tmp] [--batch 4]
//
// `reference` runs once, on the first --reference-rows rows; 0 leaves it out. The file part needs
// --command. Devices that are absent are left out.
#include "../timing.h"
#include "synthetic_scan.h"

#include <map>
#include <utility>

namespace {

using Context = std::unique_ptr<isoslab_context, void (*)(isoslab_context *)>;

Context contextOn(const std::string &device) {
  Context context(isoslab_context_create(), isoslab_context_destroy);
  isoslab_set_device(context.get(), device.c_str());
  return context;
}

// Negative after a failure.
double millisecondsToResolve(const Context &context, const SyntheticScan &scan,
                             const isoslab_wire_scan &part, isoslab_depth_options options,
                             float *stack) {
  options.stack = stack;
  const bool failed =
      isoslab_resolve_depths(context.get(), &scan.geometry, &part, &options, nullptr) != ISOSLAB_OK;
  return failed ? -1 : 1e3 * isoslab_last_report(context.get())->total_seconds;
}

struct Reference {
  int64_t rowCount = 0;
  double milliseconds = 0; // for all rows
  std::vector<float> stack;
};

Reference runReference(const SyntheticScan &scan, const Request &request, int64_t rowCount) {
  isoslab_wire_scan part = scan.c;
  part.dims[1] = rowCount;
  const size_t size = rowCount * part.dims[0];
  const auto images = largeArray<uint16_t>(size * part.dims[2]);
  for (int64_t image = 0; image < part.dims[2]; image++)
    std::copy_n(&scan.images[image * scan.pixelCount()], size, &images[image * size]);
  part.images = images.get();
  Reference result{rowCount, 0, std::vector<float>(size * request.depthCount)};
  const double taken = millisecondsToResolve(contextOn("reference"), scan, part, request.options,
                                             result.stack.data());
  result.milliseconds = taken * scan.c.dims[1] / rowCount;
  std::printf("reference %9.0f ms for all rows, from one run of %.0f ms on %ld of %ld\n",
              result.milliseconds, taken, rowCount, scan.c.dims[1]);
  return result;
}

// Compares the first `size` values of each depth.
bool agree(const float *stack, size_t stride, const float *expected, size_t size, size_t count) {
  std::atomic<bool> isSame{true};
  parallelFor(count, [&](size_t depth) {
    if (std::memcmp(stack + depth * stride, expected + depth * size, size * sizeof(float)) != 0)
      isSame = false;
  });
  return isSame;
}

bool findsSources(const SyntheticScan &scan, const Request &request, const float *stack) {
  for (size_t pixel = 0; pixel < scan.pixelCount(); pixel += 997) {
    int64_t peak = 0;
    for (int64_t depth = 0; depth < request.depthCount; depth++)
      if (stack[depth * scan.pixelCount() + pixel] > stack[peak * scan.pixelCount() + pixel])
        peak = depth;
    const double truth = SyntheticScan::sourceDepth(pixel / scan.c.dims[0], pixel % scan.c.dims[0]);
    const double wireStep = 600.0 / scan.c.dims[2], pixelWidth = 0.25 * scan.c.binning[0];
    if (std::fabs(isoslab_depth_at(&request.options, peak) - truth) >
        request.options.resolution + wireStep + pixelWidth)
      return false;
  }
  return true;
}

void printTargets(std::map<std::string, double> times, double reference) {
  if (reference > 0 && times.count("cuda"))
    std::printf("cuda is %.0fx reference; the target is 100x\n", reference / times["cuda"]);
  if (times.count("cuda") && times.count("opencl"))
    std::printf("opencl takes %.2fx cuda's time; the target is 1.5x\n",
                times["opencl"] / times["cuda"]);
  if (reference > 0 && times.count("cpu"))
    std::printf("cpu is %.0fx reference; the target is 10x\n", reference / times["cpu"]);
}

// Leaves the first device's result in `expected`, and drops absent devices from the request.
bool benchmarkMemory(const SyntheticScan &scan, Request &request, int64_t referenceRows,
                     float *expected) {
  std::printf("\nMemory to memory, float32 output, median of %d\n", request.runCount);
  const Reference reference =
      referenceRows ? runReference(scan, request, referenceRows) : Reference{};
  const size_t pixelCount = scan.pixelCount();
  const auto other = largeArray<float>(pixelCount * request.depthCount);
  std::map<std::string, double> medians;
  bool isRight = true;
  for (const std::string &device : std::exchange(request.devices, {})) {
    float *stack = medians.empty() ? expected : other.get();
    parallelFor(request.depthCount,
                [&](size_t depth) { std::fill_n(stack + depth * pixelCount, pixelCount, NAN); });
    const Context context = contextOn(device);
    auto run = [&] { return millisecondsToResolve(context, scan, scan.c, request.options, stack); };
    const double first = run();
    if (first < 0) {
      std::printf("%-9s left out: %s\n", device.c_str(), isoslab_error(context.get()));
      continue;
    }
    std::vector<double> times(request.runCount);
    std::generate(times.begin(), times.end(), run);
    const bool isSame =
        *std::min_element(times.begin(), times.end()) >= 0 &&
        agree(stack, pixelCount, expected, pixelCount, request.depthCount) &&
        (!referenceRows || agree(stack, pixelCount, reference.stack.data(),
                                 referenceRows * scan.c.dims[0], request.depthCount)) &&
        findsSources(scan, request, stack);
    isoslab_set_profiling(context.get(), 1);
    run();
    const isoslab_report &report = *isoslab_last_report(context.get());
    std::printf("%-9s %9.1f ms (first call %.0f); %lu chunks; one after the other: upload %.0f, "
                "kernels %.0f, download %.0f ms; %s\n",
                device.c_str(), medians[device] = median(times), first, report.slab_count,
                1e3 * report.upload_seconds, 1e3 * report.emit_seconds,
                1e3 * report.download_seconds, isSame ? "same bytes" : "WRONG RESULT");
    request.devices.push_back(device);
    isRight &= isSame;
  }
  printTargets(medians, reference.milliseconds);
  return isRight && !medians.empty();
}

} // namespace

int main(int argc, char **argv) try {
  auto number = [&](const char *name, int64_t fallback) {
    return std::stol(flagValue(argc, argv, name, std::to_string(fallback).c_str()));
  };
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int64_t length = number("--size", 2048);
  Request request{splitAtCommas(flagValue(argc, argv, "--devices", "cpu,cuda,opencl")),
                  isoslab_depth_defaults(), number("--depths", 200), int(number("--runs", 5))};
  isoslab_depth_options &options = request.options;
  options.resolution = 200.0 / request.depthCount;
  options.start = -(request.depthCount / 2 * options.resolution); // NOLINT(*integer-division)
  options.end = options.start + 200 - options.resolution;
  options.rows_per_chunk = number("--rows", 0);
  if (flagValue(argc, argv, "--precision", "float") == "double")
    options.precision = ISOSLAB_PRECISION_DOUBLE;

  const SyntheticScan scan(length, number("--images", 600));
  std::printf("%ld uint16 images of %ld x %ld pixels (%.2f GB) to %ld depths, on %d threads\n",
              scan.c.dims[2], length, length, 2e-9 * scan.pixelCount() * scan.c.dims[2],
              request.depthCount, isoslab_thread_count(contextOn("cpu").get()));
  const auto expected = largeArray<float>(scan.pixelCount() * request.depthCount);
  bool isRight = benchmarkMemory(
      scan, request, std::min(number("--reference-rows", length), length), expected.get());
#ifdef WITH_FILES
  const std::string command = flagValue(argc, argv, "--command", "");
  if (!command.empty())
    isRight &= benchmarkFiles(scan, request, expected.get(), command,
                              flagValue(argc, argv, "--folder", "/tmp"), int(number("--batch", 4)));
#endif
  return isRight ? 0 : 1;
} catch (const std::exception &failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
