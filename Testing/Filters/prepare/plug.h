// A core plug on disk, and the readers and checks that the tests of its pipeline share.
#ifndef ISOSLAB_TESTING_FILTERS_PLUG_H
#define ISOSLAB_TESTING_FILTERS_PLUG_H

#include "../support.h"

#include <vtkIsoslabContourFile.h>
#include <vtkIsoslabPrepare.h>

#include <vtkCommand.h>
#include <vtkFeatureEdges.h>

#include <cmath>
#include <fstream>

using Prepare = vtkSmartPointer<vtkIsoslabPrepare>;
using Reader = vtkSmartPointer<vtkIsoslabVolumeReader>;

constexpr std::array<int, 6> PlugExtent{0, 99, 0, 95, 0, 179}; // 1.6 MiB
constexpr Vector PlugCircle{51.5, 44, 40};

/// Porous and brighter towards its rim, in dark air.
inline double Plug(int x, int y, int z) {
  const double reach = std::hypot(x - PlugCircle[0], y - PlugCircle[1]) / PlugCircle[2];
  const int grain = (x * 7 + y * 13 + z * 29) % 9;
  return grain + (reach <= 1 && Waves(x, y, z) > 80 ? 160 + std::floor(40 * reach * reach) : 30);
}

inline Prepare MakePrepare(vtkAlgorithm *input) {
  auto prepare = Prepare::New();
  prepare->SetDevice("cpu");
  prepare->SetInputConnection(input ? input->GetOutputPort() : nullptr);
  return prepare;
}

inline Filter ContourOf(vtkAlgorithm *input) {
  Filter contour = MakeFilter(nullptr, 100.5);
  contour->SetInputConnection(input->GetOutputPort());
  return contour;
}

inline double NumberOf(vtkDataObject *data, const char *fieldName, int component = 0) {
  vtkDataArray *array = data->GetFieldData()->GetArray(fieldName);
  return array ? array->GetComponent(0, component) : NAN;
}

/// By VTK's own count of open and non-manifold edges.
inline bool IsWatertight(vtkPolyData *mesh) {
  vtkNew<vtkFeatureEdges> edges;
  edges->SetInputData(mesh);
  edges->FeatureEdgesOff();
  edges->Update();
  return mesh->GetNumberOfPolys() > 0 && edges->GetOutput()->GetNumberOfCells() == 0;
}

class PlugTest : public VTKTest {
protected:
  void SetUp() override {
    VTKTest::SetUp();
    static const Image plug = MakeImage(PlugExtent, Plug, VTK_UNSIGNED_CHAR);
    this->Whole = plug;
    this->Path = this->TemporaryPath("plug.raw");
    std::ofstream(this->Path, std::ios::binary)
        .write(static_cast<const char *>(plug->GetScalarPointer()), plug->GetNumberOfPoints());
  }

  /// A reader that holds nothing yet, and notes in Reads what it is asked for.
  Reader MakeReader() {
    auto reader = Reader::New();
    reader->SetFileName(this->Path.c_str());
    reader->SetRawDimensions(this->Whole->GetDimensions());
    reader->SetSpacing(1, 2, 0.5);
    Observe(reader, vtkCommand::EndEvent, [this, source = reader.Get()] {
      vtkImageData::SafeDownCast(source->GetOutputDataObject(0))
          ->GetExtent(this->Reads.emplace_back().data());
    });
    return reader;
  }

  int ThickestRead() const {
    int thickest = 0;
    for (const auto &extent : this->Reads) {
      thickest = std::max(thickest, extent[5] - extent[4] + 1);
    }
    return thickest;
  }

  Image Whole;
  std::string Path;
  std::vector<std::array<int, 6>> Reads;
};

#endif
