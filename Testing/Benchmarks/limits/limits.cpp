// Times isoslab_contour() beside the hardware's limits; docs/performance.md has the method.
//
//   isoslab_limit_benchmark [--cases rock,sphere,small] [--devices cuda,opencl,cpu] [--runs 7]
//                           [--threads 0] [--scale 1]
#include "../ceilings.h"

#include <map>
#include <memory>

namespace {

struct Situation {
  const char *name;
  bool isResident = true, isOnDevice = false, hasBuffers = false;
  isoslab_cap cap = ISOSLAB_CAP_NONE;
};

class Bench {
public:
  Bench(const ImageCase &chosen, const Ceilings &measured, double scale, int runCount)
      : job(chosen), ceilings(measured), runs(runCount) {
    const auto dims = job.dimsAt(scale);
    std::copy(dims.begin(), dims.end(), volume.dims);
    volume.type = job.type;
    size = size_t(dims[0]) * dims[1] * dims[2] * isoslab_type_size(job.type);
    samples.reset(new char[size]);
    job.fill(samples.get(), scale);
    std::printf("\n%-42s %8s %8s %6s   upload classify count emit download\n", job.name, "ms",
                "limit", "share");
  }

  void timeDevice(const std::string &device, int threadCount) {
    context.reset(isoslab_context_create());
    check(isoslab_set_device(context.get(), device.c_str()));
    check(isoslab_set_threads(context.get(), threadCount));
    volume.samples = samples.get();
    time(device, {"new isovalue"});
    if (device != "cpu")
      time(device, {"new volume", false});
    time(device, {"new isovalue, with caps", true, false, false, ISOSLAB_CAP_ABOVE});
    if (device == "cuda")
      timeOnDevice();
    context.reset();
  }

private:
  void check(isoslab_status status) const {
    if (status != ISOSLAB_OK)
      throw std::runtime_error(isoslab_error(context.get()));
  }

  void timeOnDevice() {
    const uint64_t room = uint64_t(largestMesh) / 2 + 1024;
    CudaMemory copy(size), points(room), normals(room), triangles(2 * room);
    CudaMemory::copy(copy.data, samples.get(), size);
    volume.samples = copy.data;
    buffers.points = points.data;
    buffers.normals = normals.data;
    buffers.triangles = triangles.data;
    buffers.points_size = buffers.normals_size = room;
    buffers.triangles_size = triangles.size;
    time("cuda", {"device to device, new isovalue", true, true, true});
    time("cuda", {"device to device, new volume", false, true, true});
    time("cuda", {"the same, into new memory", false, true, false});
  }

  // The mesh is held through the next call, as a renderer would.
  double contour(const Situation &situation, int run) {
    const double isovalue = job.isovalueOf(run);
    isoslab_contour_options options = isoslab_contour_defaults();
    options.isovalues = &isovalue;
    options.isovalue_count = 1;
    options.cap = situation.cap;
    options.keep_on_device = volume.is_on_device = situation.isOnDevice;
    options.device_buffers = situation.hasBuffers ? &buffers : nullptr;
    isoslab_mesh *mesh = nullptr;
    const double time =
        millisecondsOf([&] { check(isoslab_contour(context.get(), &volume, &options, &mesh)); });
    held.reset(mesh);
    const double meshSize = Ceilings::meshSize(mesh->point_count, mesh->triangle_count);
    largestMesh = std::max(largestMesh, meshSize);
    if (meshSizes.emplace(std::pair(situation.cap, run), meshSize).first->second != meshSize)
      throw std::runtime_error(std::string(situation.name) + " gave other counts than before");
    return time;
  }

  void time(const std::string &device, const Situation &situation) {
    volume.handle = situation.isResident ? isoslab_new_handle() : 0;
    for (int run = 0; run < 3; run++) // fills the pool
      contour(situation, runs);
    std::vector<double> times(runs), sizes(runs);
    for (int run = 0; run < runs; run++) {
      times[run] = contour(situation, run);
      sizes[run] = meshSizes[{situation.cap, run}];
    }
    const double toMove = situation.isResident && device != "cpu" ? 0 : double(size);
    const double limit = device == "cpu"        ? ceilings.onHost(toMove, median(sizes))
                         : situation.isOnDevice ? ceilings.onDevice(toMove, median(sizes))
                                                : ceilings.overBus(toMove, median(sizes));
    isoslab_set_profiling(context.get(), 1);
    contour(situation, 0);
    isoslab_set_profiling(context.get(), 0);
    const isoslab_report &r = *isoslab_last_report(context.get());
    std::printf("  %-40s %8.2f %8.2f %5.0f%%   %.2f %.2f %.2f %.2f %.2f\n",
                (device + ", " + situation.name).c_str(), median(times), limit,
                100 * limit / median(times), 1e3 * r.upload_seconds, 1e3 * r.classify_seconds,
                1e3 * r.count_seconds, 1e3 * r.emit_seconds, 1e3 * r.download_seconds);
    held.reset();
  }

  const ImageCase &job;
  const Ceilings &ceilings;
  int runs;
  size_t size;
  std::unique_ptr<char[]> samples;
  isoslab_volume volume = isoslab_volume_defaults();
  isoslab_device_buffers buffers = isoslab_device_buffers_defaults();
  std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context{nullptr,
                                                                        isoslab_context_destroy};
  std::unique_ptr<isoslab_mesh, void (*)(isoslab_mesh *)> held{nullptr, isoslab_mesh_destroy};
  std::map<std::pair<isoslab_cap, int>, double> meshSizes;
  double largestMesh = 0;
};

} // namespace

int main(int argc, char **argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::vector<std::string> devices;
  for (const std::string &device :
       splitAtCommas(flagValue(argc, argv, "--devices", "cuda,opencl,cpu"))) {
    if (const char *problem = isoslab_backend_problem(device.c_str()))
      std::printf("%s: skipped: %s\n", device.c_str(), problem);
    else
      devices.push_back(device);
  }
  const double scale = std::atof(flagValue(argc, argv, "--scale", "1").c_str());
  const Ceilings ceilings(scale, std::count(devices.begin(), devices.end(), "cuda") > 0);
  for (const ImageCase &job : {rockCase, sphereCase, smallCase}) {
    if (flagValue(argc, argv, "--cases", "rock,sphere,small").find(job.name) == std::string::npos)
      continue;
    Bench bench(job, ceilings, scale,
                std::max(1, std::atoi(flagValue(argc, argv, "--runs", "7").c_str())));
    for (const std::string &device : devices)
      bench.timeDevice(device, std::atoi(flagValue(argc, argv, "--threads", "0").c_str()));
  }
  return devices.empty();
} catch (const std::exception &error) {
  std::printf("WRONG: %s\n", error.what());
  return 1;
}
