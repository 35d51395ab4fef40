// Times "auto" beside each single device. Each runs in a new process, so that its first call pays
// for starting the device.
//
//   isoslab_auto_benchmark [--sizes 32,64,...] [--devices cpu,cuda] [--pause SECONDS]
#include "../image_cases.h"
#include "../timing.h"

#include <isoslab.h>

#include <cmath>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

constexpr int settlingRuns = 8, timedRuns = 7;
const char *const situations[] = {"first call", "new isovalue", "new volume"};

struct Field {
  Field(bool isSphere, uint32_t side)
      : name(isSphere ? "sphere" : "noise"), samples(size_t{side} * side * side) {
    onAllCores(int64_t{side} * side, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; row++)
        fillRow(isSphere, side, row);
    });
    volume.samples = samples.data();
    volume.type = ISOSLAB_FLOAT32;
    std::fill_n(volume.dims, 3, side);
    level = isSphere ? 0.4 * side : 1.0 / 3;
  }
  void fillRow(bool isSphere, uint32_t side, size_t row) {
    float *out = &samples[row * side], half = 0.5F * side;
    uint32_t y = row % side, z = row / side;
    if (!isSphere)
      noise_row(out, side, y, z);
    for (uint32_t x = 0; x < side && isSphere; x++)
      out[x] =
          std::sqrt((x - half) * (x - half) + (y - half) * (y - half) + (z - half) * (z - half));
  }

  const char *name;
  std::vector<float> samples;
  isoslab_volume volume = isoslab_volume_defaults();
  double level;
};

struct Outcome {
  double milliseconds[3];
  char devices[3][16];
  uint64_t triangleCount;
};

[[noreturn]] void runHere(const Field &field, const std::string &device, double pause,
                          Outcome &outcome) {
  isoslab_context *context = isoslab_context_create();
  isoslab_set_device(context, device.c_str());
  isoslab_volume volume = field.volume;
  isoslab_mesh *held = nullptr;
  for (int situation = 0; situation < 3; situation++) {
    std::vector<double> times;
    for (int run = 0; run < (situation == 0 ? 1 : settlingRuns + timedRuns); run++) {
      double level = field.level * (1 + 1e-4 * run);
      isoslab_contour_options options = isoslab_contour_defaults();
      options.isovalues = &level;
      options.isovalue_count = 1;
      options.with_offsets = 1;
      volume.handle = situation == 1 ? volume.handle : isoslab_new_handle();
      isoslab_mesh *mesh = nullptr;
      double time = millisecondsOf([&] { isoslab_contour(context, &volume, &options, &mesh); });
      if (!mesh) {
        std::fprintf(stderr, "%s: %s\n", device.c_str(), isoslab_error(context));
        _exit(1);
      }
      if (situation == 0 || run >= settlingRuns)
        times.push_back(time);
      outcome.triangleCount += mesh->triangle_count;
      std::swap(held, mesh);
      isoslab_mesh_destroy(mesh);
    }
    outcome.milliseconds[situation] = median(times);
    std::snprintf(outcome.devices[situation], sizeof *outcome.devices, "%s",
                  isoslab_last_report(context)->device);
    // A user looks at the first surface before asking for the next.
    if (situation == 0 && device == "auto")
      std::this_thread::sleep_for(std::chrono::duration<double>(pause));
  }
  _exit(0);
}

Outcome runApart(const Field &field, const std::string &device, double pause) {
  auto *shared = static_cast<Outcome *>(
      mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pid_t child = fork();
  if (child == 0)
    runHere(field, device, pause, *shared);
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
    std::exit(1);
  Outcome outcome = *shared;
  munmap(shared, sizeof(Outcome));
  return outcome;
}

bool compare(const Field &field, const std::vector<std::string> &devices, double pause) {
  std::vector<Outcome> singles;
  singles.reserve(devices.size());
  for (const std::string &device : devices)
    singles.push_back(runApart(field, device, pause));
  Outcome automatic = runApart(field, "auto", pause);
  for (int situation = 0; situation < 3; situation++) {
    std::printf("%-6s %4d^3 %-12s", field.name, int(field.volume.dims[0]), situations[situation]);
    double best = INFINITY;
    for (size_t i = 0; i < devices.size(); i++) {
      best = std::min(best, singles[i].milliseconds[situation]);
      std::printf("  %s %8.3f", devices[i].c_str(), singles[i].milliseconds[situation]);
    }
    std::printf("  auto %8.3f ms on %-7s %.2fx the best (target 1.2)\n",
                automatic.milliseconds[situation], automatic.devices[situation],
                automatic.milliseconds[situation] / best);
  }
  std::fflush(stdout);
  return std::all_of(singles.begin(), singles.end(), [&](const Outcome &single) {
    return single.triangleCount == automatic.triangleCount;
  });
}

} // namespace

int main(int argc, char **argv) {
  auto devices = splitAtCommas(flagValue(argc, argv, "--devices", "cpu,cuda"));
  double pause = std::stod(flagValue(argc, argv, "--pause", "0.8"));
  for (const std::string &size :
       splitAtCommas(flagValue(argc, argv, "--sizes", "32,64,128,256,512,1024"))) {
    for (bool isSphere : {true, false}) {
      if (!compare(Field(isSphere, std::stoul(size)), devices, pause)) {
        std::puts("The devices' triangle counts differ.");
        return 1;
      }
    }
  }
}
