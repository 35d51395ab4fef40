// Times vtkIsoslabContour beside vtkContour3DLinearGrid on unstructured grids.
//
//   isoslab_cell_benchmark [--cases tets,hexes,shuffled] [--devices cuda,opencl,cpu] [--runs 7]
//                          [--cubes 200]
#include "../timing.h"
#include "lattice.h"

#include <vtkIsoslabContour.h>

#include <vtkCellArray.h>
#include <vtkContour3DLinearGrid.h>
#include <vtkFloatArray.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkTypeInt64Array.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>

#include <cmath>
#include <map>

namespace {

using Filter = vtkSmartPointer<vtkIsoslabContour>;
using Counts = std::pair<vtkIdType, vtkIdType>;

struct Case {
  const char *name;
  int cellType;
  bool isShuffled; // such a case has no targets
};

const Case allCases[] = {{"tets", ISOSLAB_CELL_TETRAHEDRON, false},
                         {"hexes", ISOSLAB_CELL_HEXAHEDRON, false},
                         {"shuffled", ISOSLAB_CELL_TETRAHEDRON, true}};

enum Change { NewIsovalue, NewSamples, NewMesh };
const char *const changeNames[] = {"new isovalue", "new samples", "new mesh"};

template <class Array, class Value>
vtkSmartPointer<Array> wrap(std::vector<Value> &values, int components = 1) {
  auto array = vtkSmartPointer<Array>::New();
  array->SetNumberOfComponents(components);
  array->SetVoidArray(values.data(), vtkIdType(values.size()), 1);
  return array;
}

class Bench {
public:
  Bench(const Case &chosen, int cubes, int runCount)
      : job(chosen), lattice(cubes, chosen.cellType, chosen.isShuffled), runs(runCount) {
    vtkNew<vtkPoints> points;
    points->SetData(wrap<vtkFloatArray>(lattice.positions, 3));
    vtkNew<vtkCellArray> cells;
    cells->SetData(wrap<vtkTypeInt64Array>(lattice.offsets).Get(),
                   wrap<vtkTypeInt64Array>(lattice.connectivity).Get());
    grid->SetPoints(points);
    grid->SetCells(wrap<vtkUnsignedCharArray>(lattice.types).Get(), cells);
    grid->GetPointData()->SetScalars(wrap<vtkFloatArray>(lattice.samples));
    grid->GetPointData()->GetScalars()->SetName("noise");
  }

  void timePeer() {
    auto peer = vtkSmartPointer<vtkContour3DLinearGrid>::New();
    peer->SetInputData(grid);
    peer->MergePointsOn();
    peer->ComputeNormalsOn();
    peer->InterpolateAttributesOff();
    std::vector<double> times;
    update(peer, runs);
    for (int run = 0; run < runs; run++) {
      times.push_back(update(peer, run));
      expected[run] = heldCounts();
    }
    peerTime = median(times);
    std::printf("\n%s: %zu cells, %lld points, %lld triangles\n  vtkContour3DLinearGrid %.2f ms\n",
                job.name, lattice.types.size(), static_cast<long long>(expected[0].first),
                static_cast<long long>(expected[0].second), peerTime);
    std::printf("  %-32s %9s %8s %8s  %s\n", "", "ms", "x peer", "/ cuda", "target");
  }

  void timeDevice(const std::string &device) {
    const bool isCuda = device == "cuda", isGpu = isCuda || device == "opencl";
    Filter filter = makeFilter(device);
    row(device, changeNames[NewIsovalue], repeat(filter, NewIsovalue), isCuda ? 40 : isGpu ? 0 : 2);
    printStages(filter, NewIsovalue);
    if (isGpu) {
      row(device, changeNames[NewSamples], repeat(filter, NewSamples), 0);
      row(device, changeNames[NewMesh], repeat(filter, NewMesh), isCuda ? 3 : 0);
      printStages(filter, NewMesh);
      filter->SetDeviceMemoryBudget(64);
      row(device, "in batches, 64 MiB", repeat(filter, NewMesh), 0);
      printStages(filter, NewMesh);
    }
    filter = nullptr;
    std::vector<double> times;
    for (int run = 0; run < runs; run++) {
      held = nullptr;
      times.push_back(checkedUpdate(makeFilter(device), run));
    }
    row(device, "first call", median(times), 0);
  }

  bool countsAgreed = true;

private:
  Filter makeFilter(const std::string &device) const {
    Filter filter = Filter::New();
    filter->SetInputData(grid);
    filter->SetDevice(device.c_str());
    filter->ComputeNormalsOn();
    filter->ComputeGradientsOff();
    filter->ComputeScalarsOff();
    return filter;
  }

  Counts heldCounts() const { return {held->GetNumberOfPoints(), held->GetNumberOfCells()}; }

  // The output is held through the next update, as a renderer would.
  template <class Pointer> double update(const Pointer &filter, int run) {
    // As a float, which is what the peer compares the samples with.
    filter->SetValue(0, float(isovalueOfRun(run)));
    double time = millisecondsOf([&] { filter->Update(); });
    held = vtkSmartPointer<vtkPolyData>::New();
    held->ShallowCopy(filter->GetOutputDataObject(0));
    return time;
  }

  double checkedUpdate(const Filter &filter, int run) {
    double time = update(filter, run);
    if (heldCounts() != expected[run]) {
      std::printf("  WRONG: %s and the peer differ in their counts\n", filter->GetDevice());
      countsAgreed = false;
    }
    return time;
  }

  void apply(Change change) {
    if (change != NewIsovalue)
      grid->GetPointData()->GetScalars()->Modified();
    if (change == NewMesh) {
      grid->GetPoints()->Modified();
      grid->GetCells()->Modified();
    }
  }

  // After one update that is not timed.
  double repeat(const Filter &filter, Change change) {
    std::vector<double> times;
    update(filter, runs);
    for (int run = 0; run < runs; run++) {
      apply(change);
      times.push_back(checkedUpdate(filter, run));
    }
    return median(times);
  }

  void printStages(const Filter &filter, Change change) {
    apply(change);
    filter->SetProfiling(true);
    update(filter, runs);
    filter->SetProfiling(false);
    const isoslab_report &r = *filter->GetLastReport();
    std::printf("      not overlapped: upload %.2f, select %.2f, count %.2f, cut %.2f, weld %.2f, "
                "emit %.2f, "
                "download %.2f, finish %.2f; peak MiB: device %.0f, host %.0f\n",
                1e3 * r.upload_seconds, 1e3 * r.classify_seconds, 1e3 * r.count_seconds,
                1e3 * r.cut_seconds, 1e3 * r.weld_seconds, 1e3 * r.emit_seconds,
                1e3 * r.download_seconds, 1e3 * r.finish_seconds,
                double(r.peak_device_bytes) / (1 << 20), double(r.peak_host_bytes) / (1 << 20));
  }

  void row(const std::string &device, const std::string &situation, double time, double target) {
    if (device == "cuda")
      cudaTimes[situation] = time;
    const bool besideCuda = device == "opencl" && cudaTimes.count(situation);
    const double speedUp = peerTime / time,
                 slowDown = besideCuda ? time / cudaTimes[situation] : NAN;
    std::printf("  %-32s %9.2f %8.1f %8.2f", (device + ", " + situation).c_str(), time, speedUp,
                slowDown);
    if (target > 0 && !job.isShuffled)
      std::printf("  %g %s", target, speedUp >= target ? "met" : "MISSED");
    if (besideCuda && !job.isShuffled && situation.rfind("new", 0) == 0)
      std::printf("  1.5 %s", slowDown <= 1.5 ? "met" : "MISSED");
    std::printf("\n");
  }

  const Case &job;
  Lattice lattice;
  vtkNew<vtkUnstructuredGrid> grid;
  int runs;
  vtkSmartPointer<vtkPolyData> held;
  std::map<int, Counts> expected;
  std::map<std::string, double> cudaTimes;
  double peerTime = NAN;
};

} // namespace

int main(int argc, char **argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  useAllCoresForVtk();
  const auto devices = splitAtCommas(flagValue(argc, argv, "--devices", "cuda,opencl,cpu"));
  const std::string cases = flagValue(argc, argv, "--cases", "tets,hexes,shuffled");
  bool countsAgreed = !devices.empty();
  for (const Case &job : allCases) {
    if (cases.find(job.name) == std::string::npos)
      continue;
    Bench bench(job, std::max(1, std::atoi(flagValue(argc, argv, "--cubes", "200").c_str())),
                std::max(1, std::atoi(flagValue(argc, argv, "--runs", "7").c_str())));
    bench.timePeer();
    for (const std::string &device : devices)
      bench.timeDevice(device);
    countsAgreed = countsAgreed && bench.countsAgreed;
  }
  return countsAgreed ? 0 : 1;
}
