// Times hundreds of small blocks through the VTK filter, beside ParaView's Contour.
//
//   isoslab_block_benchmark [--across 8] [--cells 4,16,32] [--runs 7] [--devices auto]
//
// There are across^3 blocks of cells^3 cubes each, as images and as hexahedra.
#include "noise.h"
#include "timing.h"

#include <vtkIsoslabContour.h>

#include <vtkCellArray.h>
#include <vtkContourFilter.h>
#include <vtkImageData.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>
#ifdef WITH_PARAVIEW_CONTOUR
#include <vtkPVContourFilter.h>
#endif

#include <array>
#include <cmath>

namespace {

using Blocks = vtkSmartPointer<vtkMultiBlockDataSet>;

// A block spans one pitch of the noise or more, so that most blocks have a surface.
vtkSmartPointer<vtkImageData> makeImage(std::array<int, 3> first, int cells) {
  auto image = vtkSmartPointer<vtkImageData>::New();
  image->SetDimensions(cells + 1, cells + 1, cells + 1);
  image->SetOrigin(first[0], first[1], first[2]);
  image->AllocateScalars(VTK_FLOAT, 1);
  image->GetPointData()->GetScalars()->SetName("noise");
  auto *sample = static_cast<float *>(image->GetScalarPointer());
  const int step = (NOISE_PITCH + cells - 1) / cells;
  for (int z = first[2]; z <= first[2] + cells; z++)
    for (int y = first[1]; y <= first[1] + cells; y++)
      for (int x = first[0]; x <= first[0] + cells; x++)
        *sample++ = noise_at(x * step, y * step, z * step);
  return image;
}

vtkSmartPointer<vtkDataSet> asHexahedra(vtkImageData *image) {
  vtkNew<vtkPoints> points;
  for (vtkIdType i = 0; i < image->GetNumberOfPoints(); i++)
    points->InsertNextPoint(image->GetPoint(i));
  vtkNew<vtkCellArray> cells;
  vtkNew<vtkIdList> voxel;
  for (vtkIdType i = 0; i < image->GetNumberOfCells(); i++) {
    image->GetCellPoints(i, voxel);
    const vtkIdType *v = voxel->GetPointer(0);
    cells->InsertNextCell({v[0], v[1], v[3], v[2], v[4], v[5], v[7], v[6]});
  }
  auto grid = vtkSmartPointer<vtkUnstructuredGrid>::New();
  grid->SetPoints(points);
  grid->SetCells(VTK_HEXAHEDRON, cells);
  grid->GetPointData()->ShallowCopy(image->GetPointData());
  return grid;
}

Blocks makeBlocks(int across, int cells, bool isUnstructured) {
  auto blocks = Blocks::New();
  for (int i = 0; i < across * across * across; i++) {
    const auto image = makeImage(
        {i % across * cells, i / across % across * cells, i / across / across * cells}, cells);
    blocks->SetBlock(i, isUnstructured ? asHexahedra(image) : vtkSmartPointer<vtkDataSet>(image));
  }
  return blocks;
}

struct Timing {
  double first, newIsovalue;
  vtkIdType triangles;
};

template <class Filter> Timing timeFilter(Filter *filter, vtkDataObject *blocks, int runs) {
  filter->SetInputData(blocks);
  filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, "noise");
  filter->ComputeNormalsOn();
  filter->ComputeScalarsOff();
  std::vector<double> times;
  for (int run = 0; run <= runs; run++) {
    filter->SetValue(0, 0.45 + 0.001 * run);
    times.push_back(millisecondsOf([&] { filter->Update(); }));
  }
  return {times[0], median({times.begin() + 1, times.end()}),
          filter->GetOutputDataObject(0)->GetNumberOfElements(vtkDataObject::CELL)};
}

void print(const std::string &name, const Timing &timing, const Timing &peer) {
  std::printf("  %-20s first %9.2f ms   new isovalue %9.2f ms  %6.2fx  %10lld triangles\n",
              name.c_str(), timing.first, timing.newIsovalue, peer.newIsovalue / timing.newIsovalue,
              static_cast<long long>(timing.triangles));
}

// Whether the counts agree. Contour drops triangles without area, and may cut a face the other way.
bool runCase(const Blocks &blocks, int runs, const std::vector<std::string> &devices) {
  const Timing peer = timeFilter(vtkNew<vtkContourFilter>().Get(), blocks, runs);
  print("vtkContourFilter", peer, peer);
#ifdef WITH_PARAVIEW_CONTOUR
  print("vtkPVContourFilter", timeFilter(vtkNew<vtkPVContourFilter>().Get(), blocks, runs), peer);
#endif
  bool agrees = true;
  for (const std::string &device : devices) {
    vtkNew<vtkIsoslabContour> filter;
    filter->SetDevice(device.c_str());
    const Timing timing = timeFilter(filter.Get(), blocks, runs);
    print("Isoslab " + device, timing, peer);
    agrees &= std::abs(timing.triangles - peer.triangles) < peer.triangles / 100;
  }
  return agrees;
}

} // namespace

int main(int argc, char **argv) {
  const int across = std::max(1, std::atoi(flagValue(argc, argv, "--across", "8").c_str()));
  const int runs = std::max(1, std::atoi(flagValue(argc, argv, "--runs", "7").c_str()));
  const auto devices = splitAtCommas(flagValue(argc, argv, "--devices", "auto"));
  useAllCoresForVtk();
  std::printf("Target: at least 1x vtkContourFilter with auto\n");
  bool agrees = true;
  for (const std::string &word : splitAtCommas(flagValue(argc, argv, "--cells", "4,16,32"))) {
    const int cells = std::max(1, std::atoi(word.c_str()));
    for (const bool isUnstructured : {false, true}) {
      const Blocks blocks = makeBlocks(across, cells, isUnstructured);
      std::printf("%u blocks of %d^3 %s\n", blocks->GetNumberOfBlocks(), cells,
                  isUnstructured ? "hexahedra" : "voxels");
      agrees &= runCase(blocks, runs, devices);
    }
  }
  if (!agrees)
    std::printf("A triangle count differs from the peer's.\n");
  return agrees ? 0 : 1;
}
