// Times vtkIsoslabContour beside VTK's filters on images; docs/performance.md has the method.
//
//   isoslab_image_benchmark [--cases rock,sphere,small] [--devices cuda,opencl,cpu] [--runs 7]
//                           [--slow-peers yes|no] [--scale 1]
#include "../process_memory.h"
#include "ceilings.h"

#include <isoslab.h>
#include <vtkIsoslabContour.h>

#include <vtkContourFilter.h>
#include <vtkDataArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <array>
#include <cmath>
#include <map>
#include <unistd.h>

namespace {

using Filter = vtkSmartPointer<vtkIsoslabContour>;
using Counts = std::pair<vtkIdType, vtkIdType>;

struct Case : ImageCase {
  int vtkType;
  // Times faster than Flying Edges; 0 where there is no target.
  double newIsovalue, newVolume, firstCall, inBudget, onCpu;
};

const Case allCases[] = {{rockCase, VTK_UNSIGNED_CHAR, 20, 10, 4, 8, 6},
                         {sphereCase, VTK_FLOAT, 80, 4, 3, 3.5, 6},
                         {smallCase, VTK_UNSIGNED_SHORT, 10, 5, 0, 0, 2.5}};

vtkSmartPointer<vtkImageData> makeImage(const Case &job, double scale) {
  auto image = vtkSmartPointer<vtkImageData>::New();
  image->SetDimensions(job.dimsAt(scale).data());
  image->AllocateScalars(job.vtkType, 1);
  job.fill(image->GetScalarPointer(), scale);
  return image;
}

double residentMib() {
  return double(ProcessMemory().residentBytes) / (1 << 20);
}

class Bench {
public:
  Bench(const Case &chosen, const Ceilings &measured, double scale, int runCount)
      : job(chosen), ceilings(measured), image(makeImage(chosen, scale)), runs(runCount) {}

  void timePeers(bool withSlowOnes) {
    auto flyingEdges = configure(vtkSmartPointer<vtkFlyingEdges3D>::New());
    std::vector<double> times;
    for (int run = 0; run < runs; run++) {
      times.push_back(update(flyingEdges, run));
      expected[run] = countsOf(held);
    }
    flyingEdgesTime = median(times);
    std::printf("\n%s: %lld points, %lld triangles\n  vtkFlyingEdges3D %.2f ms\n", job.name,
                static_cast<long long>(expected[0].first),
                static_cast<long long>(expected[0].second), flyingEdgesTime);
    if (withSlowOnes) {
      contourTime = update(configure(vtkSmartPointer<vtkContourFilter>::New()), 0);
      referenceTime = checkedUpdate(makeFilter("reference"), 0);
      std::printf("  vtkContourFilter %.0f ms, reference %.0f ms (one run each)\n", contourTime,
                  referenceTime);
    }
    std::printf("  %-28s %9s %8s %-13s %8s %9s %8s %9s\n", "", "ms", "x FE", "target", "x Contour",
                "x ref", "/ cuda", "of limit");
  }

  void timeDevice(const std::string &device) {
    const bool isCuda = device == "cuda", isGpu = device != "cpu";
    Filter filter = makeFilter(device);
    const double cubes = repeat(filter, false);
    const double onCpu = vtkSMPTools::GetEstimatedNumberOfThreads() == 1 ? 3 : job.onCpu;
    row(device, "new isovalue", cubes, isCuda ? job.newIsovalue : isGpu ? 0 : onCpu);
    printStages(filter, false);
    if (isGpu) {
      row(device, "new volume", repeat(filter, true), isCuda ? job.newVolume : 0);
      printStages(filter, true);
    }
    timeTetrahedra(filter, cubes);
    filter = nullptr;

    std::vector<double> times;
    for (int run = 0; run < runs; run++) {
      held = nullptr;
      times.push_back(checkedUpdate(makeFilter(device), run));
    }
    row(device, "first call", median(times), isCuda ? job.firstCall : 0);
    if (isGpu && job.inBudget > 0) {
      filter = makeFilter(device);
      filter->SetDeviceMemoryBudget(256);
      row(device, "new volume, 256 MiB", repeat(filter, true), isCuda ? job.inBudget : 0);
      const isoslab_report &report = *filter->GetLastReport();
      std::printf("      %d slabs, peak %.0f MiB on the device\n", int(report.slab_count),
                  double(report.peak_device_bytes) / (1 << 20));
    }
  }

  void watchMemory(const std::string &device) {
    const int budgetMib = 128;
    held = nullptr;
    Filter filter = makeFilter(device);
    filter->SetHostMemoryBudget(budgetMib);
    double before = residentMib(), early = 0, late = 0;
    for (int run = 0; run < 200; run++) {
      update(filter, run % 20);
      double beyond = residentMib() - before - held->GetActualMemorySize() / 1024.0;
      (run < 100 ? early : late) = std::max(run < 100 ? early : late, beyond);
    }
    std::printf("  %s, 200 isovalues under %d MiB: at most %.0f MiB beyond the mesh in the first "
                "100, %.0f in the rest\n",
                device.c_str(), budgetMib, early, late);
  }

  bool countsAgreed = true;

private:
  template <class Pointer> Pointer configure(Pointer filter) const {
    filter->SetInputData(image);
    filter->ComputeNormalsOn();
    filter->ComputeGradientsOff();
    filter->ComputeScalarsOff();
    return filter;
  }

  Filter makeFilter(const std::string &device) const {
    Filter filter = configure(Filter::New());
    filter->SetDevice(device.c_str());
    return filter;
  }

  static Counts countsOf(vtkPolyData *mesh) {
    return {mesh->GetNumberOfPoints(), mesh->GetNumberOfCells()};
  }

  // The output is held through the next update, as a renderer would.
  template <class Pointer> double update(const Pointer &filter, int run) {
    filter->SetValue(0, job.isovalueOf(run));
    double time = millisecondsOf([&] { filter->Update(); });
    held = vtkSmartPointer<vtkPolyData>::New();
    held->ShallowCopy(filter->GetOutput());
    return time;
  }

  double checkedUpdate(const Filter &filter, int run) {
    double time = update(filter, run);
    if (filter->GetMethod() == vtkIsoslabContour::MARCHING_CUBES &&
        countsOf(held) != expected[run]) {
      std::printf("  WRONG: %s and Flying Edges differ in their counts\n", filter->GetDevice());
      countsAgreed = false;
    }
    return time;
  }

  // After one update that is not timed, which is the first call.
  double repeat(const Filter &filter, bool asNewVolume) {
    std::vector<double> times;
    update(filter, runs);
    for (int run = 0; run < runs; run++) {
      if (asNewVolume)
        image->GetPointData()->GetScalars()->Modified();
      times.push_back(checkedUpdate(filter, run));
    }
    return median(times);
  }

  void timeTetrahedra(const Filter &filter, double cubesTime) {
    filter->SetMethodToMarchingTetrahedra();
    const double time = repeat(filter, false);
    const double moreTriangles = double(countsOf(held).second) / double(expected[runs - 1].second);
    std::printf("      tetrahedra: %.2f ms, %.2fx the cost per triangle (target: at most 1.5)\n",
                time, time / cubesTime / moreTriangles);
  }

  void printStages(const Filter &filter, bool asNewVolume) {
    if (asNewVolume)
      image->GetPointData()->GetScalars()->Modified();
    filter->SetProfiling(true);
    update(filter, runs);
    filter->SetProfiling(false);
    const isoslab_report &r = *filter->GetLastReport();
    std::printf("      stages, not overlapped: upload %.2f, classify %.2f, count %.2f, emit %.2f, "
                "download %.2f, finish %.2f\n",
                1e3 * r.upload_seconds, 1e3 * r.classify_seconds, 1e3 * r.count_seconds,
                1e3 * r.emit_seconds, 1e3 * r.download_seconds, 1e3 * r.finish_seconds);
  }

  // Slabs upload and download at once, and so can pass this.
  double limitOf(const std::string &device, const std::string &situation) {
    const double volume = double(image->GetNumberOfPoints()) * image->GetScalarSize();
    const double mesh = Ceilings::meshSize(expected[0].first, expected[0].second);
    return device == "cpu" ? ceilings.onHost(volume, mesh)
                           : ceilings.overBus(situation == "new isovalue" ? 0 : volume, mesh);
  }

  void row(const std::string &device, const std::string &situation, double time, double target) {
    const double speedUp = flyingEdgesTime / time;
    char verdict[32] = "";
    if (target > 0)
      std::snprintf(verdict, sizeof verdict, "%g %s", target, speedUp >= target ? "met" : "MISSED");
    if (device == "cuda")
      cudaTimes[situation] = time;
    const bool besideCuda = device == "opencl" && cudaTimes.count(situation);
    if (besideCuda)
      std::snprintf(verdict, sizeof verdict, "1.3 %s",
                    time <= 1.3 * cudaTimes[situation] ? "met" : "MISSED");
    std::printf("  %-28s %9.2f %8.1f %-13s %8.0f %9.0f %8.2f %8.0f%%\n",
                (device + ", " + situation).c_str(), time, speedUp, verdict, contourTime / time,
                referenceTime / time, besideCuda ? time / cudaTimes[situation] : NAN,
                100 * limitOf(device, situation) / time);
  }

  const Case &job;
  const Ceilings &ceilings;
  vtkSmartPointer<vtkImageData> image;
  int runs;
  vtkSmartPointer<vtkPolyData> held;
  std::map<int, Counts> expected;
  std::map<std::string, double> cudaTimes;
  double flyingEdgesTime = NAN, contourTime = NAN, referenceTime = NAN;
};

// Leaves out those that this machine lacks.
std::vector<std::string> openDevices(const std::vector<std::string> &wanted) {
  std::vector<std::string> opened;
  for (const std::string &device : wanted) {
    const char *problem = nullptr;
    bool isOpen = false;
    double time = millisecondsOf([&] {
      Filter filter = Filter::New();
      filter->SetDevice(device.c_str());
      isOpen = !(problem = isoslab_backend_problem(device.c_str())) && filter->OpenDevices();
    });
    if (isOpen) {
      std::printf("%s: start-up %.0f ms\n", device.c_str(), time);
      opened.push_back(device);
    } else {
      std::printf("%s: skipped: %s\n", device.c_str(), problem ? problem : "it did not open");
    }
  }
  for (size_t i = 1; i < isoslab_device_count(); i++)
    std::printf("%s is %s\n", isoslab_device_at(i)->name, isoslab_device_at(i)->description);
  return opened;
}

} // namespace

int main(int argc, char **argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  useAllCoresForVtk();
  const auto devices =
      openDevices(splitAtCommas(flagValue(argc, argv, "--devices", "cuda,opencl,cpu")));
  const std::string cases = flagValue(argc, argv, "--cases", "rock,sphere,small");
  const double scale = std::atof(flagValue(argc, argv, "--scale", "1").c_str());
  const Ceilings ceilings(scale, std::count(devices.begin(), devices.end(), "cuda") > 0);
  bool countsAgreed = !devices.empty();
  for (const Case &job : allCases) {
    if (cases.find(job.name) == std::string::npos)
      continue;
    Bench bench(job, ceilings, scale,
                std::max(1, std::atoi(flagValue(argc, argv, "--runs", "7").c_str())));
    bench.timePeers(flagValue(argc, argv, "--slow-peers", "yes") == "yes");
    for (const std::string &device : devices)
      bench.timeDevice(device);
    for (const std::string &device : devices)
      if (job.vtkType == VTK_UNSIGNED_SHORT)
        bench.watchMemory(device);
    countsAgreed = countsAgreed && bench.countsAgreed;
  }
  return countsAgreed ? 0 : 1;
} catch (const std::exception &error) {
  std::printf("WRONG: %s\n", error.what());
  return 1;
}
