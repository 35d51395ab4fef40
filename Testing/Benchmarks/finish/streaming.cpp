// Times the rock from its volume to a smoothed and simplified mesh. A length of 1 is the rock in
// memory, with its mesh kept. A greater one reads the rock back and forth so many times along z,
// and passes the mesh to a write function, which is how a scan goes to a file.
//
// Usage: isoslab_finish_benchmark [--scale 1] [--lengths 1,10] [--devices cuda,opencl,cpu]
//          [--steps 20] [--tolerance 0.5] [--host-budget MIB] [--runs 5]
#include "../image_cases.h"
#include "../timing.h"

#include <memory>

namespace {

struct Rock {
  std::array<int, 3> dims;
  std::vector<uint8_t> samples;
};

isoslab_status readBackAndForth(void *user, int64_t first, int64_t count, void *to) {
  const Rock &rock = *static_cast<const Rock *>(user);
  const int64_t size = int64_t(rock.dims[0]) * rock.dims[1], last = rock.dims[2] - 1;
  for (int64_t i = 0; i < count; i++) {
    const int64_t slice = last - std::abs((first + i) % (2 * last) - last);
    std::memcpy(static_cast<char *>(to) + i * size, &rock.samples[slice * size], size);
  }
  return ISOSLAB_OK;
}

// Prints a line, and gives the number of triangles, or 0 after a failure.
uint64_t timeOne(int argc, char **argv, Rock &rock, const std::string &device, int length) {
  isoslab_volume volume = isoslab_volume_defaults();
  volume.type = ISOSLAB_UINT8;
  std::copy(rock.dims.begin(), rock.dims.end(), volume.dims);
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &rockCase.isovalue;
  options.isovalue_count = 1;
  options.cap = ISOSLAB_CAP_ABOVE;
  options.smooth_steps = std::stoi(flagValue(argc, argv, "--steps", "20"));
  options.simplify = std::stod(flagValue(argc, argv, "--tolerance", "0.5"));
  if (length > 1) {
    volume.dims[2] *= length;
    volume.read = readBackAndForth;
    volume.read_user = &rock;
    options.write = [](void *, size_t, const isoslab_mesh *) { return ISOSLAB_OK; };
  } else {
    volume.samples = rock.samples.data();
  }

  const std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context(
      isoslab_context_create(), isoslab_context_destroy);
  isoslab_set_host_budget(context.get(), std::stoull(flagValue(argc, argv, "--host-budget", "0"))
                                             << 20);
  isoslab_status status = isoslab_set_device(context.get(), device.c_str());
  std::vector<double> times(std::stoi(flagValue(argc, argv, "--runs", "5")));
  for (size_t run = 0; run < times.size() && status == ISOSLAB_OK; run++) {
    isoslab_mesh *mesh = nullptr;
    times[run] =
        millisecondsOf([&] { status = isoslab_contour(context.get(), &volume, &options, &mesh); });
    isoslab_mesh_destroy(mesh);
  }
  if (status != ISOSLAB_OK) {
    std::fprintf(stderr, "%s: %s\n", device.c_str(), isoslab_error(context.get()));
    return 0;
  }
  const isoslab_report &report = *isoslab_last_report(context.get());
  std::printf("%-8s %3dx %9.0f ms (first %6.0f) %11.0f -> %10.0f triangles, host %4.0f MiB, device "
              "%4.0f MiB\n",
              device.c_str(), length, median(times), times[0], double(report.triangle_count_before),
              double(report.triangle_count), double(report.peak_host_bytes >> 20),
              double(report.peak_device_bytes >> 20));
  std::fflush(stdout);
  return report.triangle_count;
}

} // namespace

int main(int argc, char **argv) {
  const double scale = std::stod(flagValue(argc, argv, "--scale", "1"));
  Rock rock{rockCase.dimsAt(scale), {}};
  rock.samples.resize(size_t(rock.dims[0]) * rock.dims[1] * rock.dims[2]);
  rockCase.fill(rock.samples.data(), scale);
  for (const std::string &length : splitAtCommas(flagValue(argc, argv, "--lengths", "1,10"))) {
    uint64_t expected = 0;
    for (const std::string &device :
         splitAtCommas(flagValue(argc, argv, "--devices", "cuda,opencl,cpu"))) {
      const uint64_t count = timeOne(argc, argv, rock, device, std::stoi(length));
      if (count == 0 || (expected > 0 && count != expected))
        return 1;
      expected = count;
    }
  }
}
