// Times smoothing and simplifying from host memory to host memory, beside VTK's filters and
// meshoptimizer. The peers are asked for as many triangles as Isoslab leaves.
//
// Usage: isoslab_simplify_benchmark [--dims 1000,1000,570] [--raw FILE --side 400 --skip 0]
//          [--tolerance 0.5] [--steps 20] [--runs 5] [--peer-runs 1] [--devices cuda,opencl,cpu]
//          [--peers sinc,quadric,meshoptimizer] [--from mesh|volume] [--host-mib 0]
// The volume is the rock's noise, or a corner of a cube of bytes that start at `skip` in a file.
#include "../noise.h"
#include "../timing.h"

#include "isoslab_finish.h"

#include <fstream>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

#ifdef WITH_MESHOPTIMIZER
#include <meshoptimizer.h>
#endif
#ifdef WITH_VTK
#include <vtkCellArray.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkQuadricDecimation.h>
#include <vtkTypeInt32Array.h>
#include <vtkWindowedSincPolyDataFilter.h>
#endif

namespace {

using Context = std::unique_ptr<isoslab_context, void (*)(isoslab_context *)>;
using Mesh = std::unique_ptr<isoslab_mesh, void (*)(isoslab_mesh *)>;

Context contextOn(const std::string &device) {
  Context context(isoslab_context_create(), isoslab_context_destroy);
  if (isoslab_set_device(context.get(), device.c_str()) != ISOSLAB_OK)
    throw std::runtime_error(isoslab_error(context.get()));
  return context;
}

Mesh checked(const Context &context, isoslab_status status, isoslab_mesh *const *mesh) {
  if (status != ISOSLAB_OK)
    throw std::runtime_error(isoslab_error(context.get()));
  return {*mesh, isoslab_mesh_destroy};
}

struct Scan {
  std::unique_ptr<char[]> samples;
  isoslab_volume volume = isoslab_volume_defaults();
  double isovalue = 85.5;
};

void fillWithNoise(char *samples, const int64_t *dims) {
  std::vector<std::thread> threads;
  for (int64_t first = 0, step = std::thread::hardware_concurrency(); first < step; first++) {
    threads.emplace_back([=] {
      std::vector<float> noise(dims[0]);
      for (int64_t z = first; z < dims[2]; z += step) {
        for (int64_t y = 0; y < dims[1]; y++) {
          noise_row(noise.data(), dims[0], y, z);
          std::transform(noise.begin(), noise.end(), samples + (z * dims[1] + y) * dims[0],
                         [](float value) { return char(uint8_t(255 * value)); });
        }
      }
    });
  }
  for (std::thread &thread : threads)
    thread.join();
}

Scan scanOf(int argc, char **argv) {
  Scan scan;
  int64_t *dims = scan.volume.dims;
  const auto words = splitAtCommas(flagValue(argc, argv, "--dims", "1000,1000,570"));
  for (size_t axis = 0; axis < 3; axis++)
    dims[axis] = std::stoll(words.at(axis));
  scan.samples.reset(new char[dims[0] * dims[1] * dims[2]]);
  scan.volume.samples = scan.samples.get();
  scan.volume.type = ISOSLAB_UINT8;
  const std::string path = flagValue(argc, argv, "--raw", "");
  if (path.empty()) {
    fillWithNoise(scan.samples.get(), dims);
    return scan;
  }
  const int64_t side = std::stoll(flagValue(argc, argv, "--side", "400"));
  const int64_t skip = std::stoll(flagValue(argc, argv, "--skip", "0"));
  std::ifstream file(path, std::ios::binary);
  for (int64_t row = 0; row < dims[1] * dims[2]; row++)
    if (!file.seekg(skip + (row / dims[1] * side + row % dims[1]) * side)
             .read(&scan.samples[row * dims[0]], dims[0]))
      throw std::runtime_error("cannot read " + path);
  scan.isovalue = 127.5;
  return scan;
}

Mesh cappedSurface(const Context &context, const Scan &scan, int steps, double tolerance) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &scan.isovalue;
  options.isovalue_count = 1;
  options.cap = ISOSLAB_CAP_ABOVE;
  options.normals = ISOSLAB_NORMALS_NONE;
  options.smooth_steps = steps;
  options.simplify = tolerance;
  isoslab_mesh *mesh = nullptr;
  return checked(context, isoslab_contour(context.get(), &scan.volume, &options, &mesh), &mesh);
}

Mesh finished(const Context &context, const isoslab_mesh &from,
              const isoslab_finish_options &options) {
  isoslab_triangle_mesh given = isoslab_triangle_mesh_defaults();
  given.point_count = from.point_count;
  given.triangle_count = from.triangle_count;
  given.points = from.points;
  given.triangles = from.triangles;
  isoslab_mesh *mesh = nullptr;
  return checked(context, isoslab_finish_mesh(context.get(), &given, &options, &mesh), &mesh);
}

// `work` gives the number of triangles that it leaves.
void report(const std::string &name, int runs, const std::function<uint64_t()> &work) {
  std::vector<double> times(runs);
  uint64_t count = 0;
  for (double &time : times)
    time = millisecondsOf([&] { count = work(); });
  std::printf("  %-30s %10.1f ms %10llu triangles\n", name.c_str(), median(times),
              static_cast<unsigned long long>(count));
  std::fflush(stdout);
}

// Every device must give the same mesh. A GPU's first run opens it, and is not timed.
Mesh timeDevices(int argc, char **argv, const std::function<Mesh(const Context &)> &make) {
  Mesh first(nullptr, isoslab_mesh_destroy), latest(nullptr, isoslab_mesh_destroy);
  for (const std::string &device :
       splitAtCommas(flagValue(argc, argv, "--devices", "cuda,opencl,cpu"))) {
    const Context context = contextOn(device);
    isoslab_set_host_budget(context.get(), std::stoull(flagValue(argc, argv, "--host-mib", "0"))
                                               << 20);
    const auto work = [&] {
      latest.reset();
      return (latest = make(context))->triangle_count;
    };
    if (device != "cpu" && device != "reference")
      work();
    report(device, std::stoi(flagValue(argc, argv, "--runs", "5")), work);
    if (!first)
      first.swap(latest);
    else if (latest->point_count != first->point_count ||
             latest->triangle_count != first->triangle_count ||
             std::memcmp(latest->points, first->points, 12 * first->point_count) != 0 ||
             std::memcmp(latest->triangles, first->triangles, 12 * first->triangle_count) != 0)
      throw std::runtime_error(device + " gives another mesh");
  }
  return first;
}

#ifdef WITH_VTK
template <class Filter> uint64_t filtered(Filter &filter, const isoslab_mesh &mesh) {
  vtkNew<vtkFloatArray> positions;
  positions->SetNumberOfComponents(3);
  positions->SetArray(static_cast<float *>(mesh.points), 3 * vtkIdType(mesh.point_count), 1);
  vtkNew<vtkTypeInt32Array> ids;
  ids->SetArray(static_cast<int *>(mesh.triangles), 3 * vtkIdType(mesh.triangle_count), 1);
  vtkNew<vtkPoints> points;
  points->SetData(positions);
  vtkNew<vtkCellArray> triangles;
  triangles->SetData(3, ids);
  vtkNew<vtkPolyData> surface;
  surface->SetPoints(points);
  surface->SetPolys(triangles);
  filter->SetInputData(surface);
  filter->Update();
  return filter->GetOutput()->GetNumberOfPolys();
}
#endif

void run(int argc, char **argv) {
  [[maybe_unused]] const auto timePeer = [&](const char *flag, const char *name,
                                             const std::function<uint64_t()> &work) {
    if (flagValue(argc, argv, "--peers", "sinc,quadric,meshoptimizer").find(flag) !=
        std::string::npos)
      report(name, std::stoi(flagValue(argc, argv, "--peer-runs", "1")), work);
  };
  const Scan scan = scanOf(argc, argv);
  isoslab_finish_options options = isoslab_finish_defaults();
  options.smooth_steps = std::stoi(flagValue(argc, argv, "--steps", "20"));
  options.smooth_limit = 1;
  const double tolerance = std::stod(flagValue(argc, argv, "--tolerance", "0.5"));
  if (flagValue(argc, argv, "--from", "mesh") == "volume") {
    std::printf("From the volume, %d steps of smoothing, simplified within %g\n",
                options.smooth_steps, tolerance);
    timeDevices(argc, argv, [&](const Context &context) {
      return cappedSurface(context, scan, options.smooth_steps, tolerance);
    });
    return;
  }

  Mesh mesh = cappedSurface(contextOn("cpu"), scan, 0, 0);
  const auto finish = [&](const Context &context) { return finished(context, *mesh, options); };
  if (options.smooth_steps > 0) {
    std::printf("%d steps of smoothing\n", options.smooth_steps);
    Mesh smoothed = timeDevices(argc, argv, finish);
#ifdef WITH_VTK
    useAllCoresForVtk();
    timePeer("sinc", "vtkWindowedSincPolyDataFilter", [&] {
      vtkNew<vtkWindowedSincPolyDataFilter> filter;
      filter->SetNumberOfIterations(options.smooth_steps);
      return filtered(filter, *mesh);
    });
#endif
    mesh.swap(smoothed);
  }

  options.smooth_steps = 0;
  options.simplify = tolerance;
  std::printf("%llu triangles simplified within %g\n",
              static_cast<unsigned long long>(mesh->triangle_count), options.simplify);
  [[maybe_unused]] const uint64_t count = timeDevices(argc, argv, finish)->triangle_count;
#ifdef WITH_MESHOPTIMIZER
  timePeer("meshoptimizer", "meshopt_simplify", [&] {
    std::vector<unsigned> ids(3 * mesh->triangle_count);
    return meshopt_simplify(ids.data(), static_cast<unsigned *>(mesh->triangles), ids.size(),
                            static_cast<float *>(mesh->points), mesh->point_count, 12, 3 * count, 1,
                            0, nullptr) /
           3;
  });
#endif
#ifdef WITH_VTK
  timePeer("quadric", "vtkQuadricDecimation", [&] {
    vtkNew<vtkQuadricDecimation> filter;
    filter->SetTargetReduction(1 - double(count) / double(mesh->triangle_count));
    return filtered(filter, *mesh);
  });
#endif
}

} // namespace

int main(int argc, char **argv) {
  try {
    run(argc, argv);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
