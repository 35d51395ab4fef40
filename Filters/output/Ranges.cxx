#include "output/Ranges.h"

#include "common/Threads.h"

#include <vtkAOSDataArrayTemplate.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace isoslab_vtk {
namespace {

constexpr vtkIdType TuplesWorthAThread = 1 << 16;

// Of each component, and last of the squared length.
template <int Components> struct Extremes {
  Extremes() { this->Ranges.fill({HUGE_VAL, -HUGE_VAL}); }
  void Add(size_t index, double value) {
    auto &[low, high] = this->Ranges[index];
    low = std::min(low, value);
    high = std::max(high, value);
  }

  std::array<std::array<double, 2>, Components + 1> Ranges;
  bool AreFinite = true;
};

template <int Components>
Extremes<Components> Scan(const float *values, vtkIdType first, vtkIdType end) {
  Extremes<Components> found;
  for (vtkIdType tuple = first; tuple < end; ++tuple) {
    double square = 0;
    for (int component = 0; component < Components; ++component) {
      const double value = values[Components * tuple + component];
      found.Add(component, value);
      square += value * value;
    }
    found.Add(Components, square);
    found.AreFinite &= std::isfinite(square);
  }
  return found;
}

template <int Components> void Cache(vtkAOSDataArrayTemplate<float> *array, int threadCount) {
  const vtkIdType count = array->GetNumberOfTuples();
  const vtkIdType partCount = std::clamp<vtkIdType>(count / TuplesWorthAThread, 1, threadCount);
  const float *values = array->GetPointer(0);
  std::vector<Extremes<Components>> parts(partCount);
  RunOnThreads(partCount, [&](size_t part) {
    parts[part] =
        Scan<Components>(values, count * part / partCount, count * (part + 1) / partCount);
  });
  Extremes<Components> all;
  for (const auto &part : parts) {
    if (!part.AreFinite) {
      return;
    }
    for (size_t i = 0; i <= Components; ++i) {
      all.Add(i, part.Ranges[i][0]);
      all.Add(i, part.Ranges[i][1]);
    }
  }

  vtkInformation *info = array->GetInformation();
  for (auto *key : {vtkDataArray::PER_COMPONENT(), vtkDataArray::PER_FINITE_COMPONENT()}) {
    vtkNew<vtkInformationVector> components;
    components->SetNumberOfInformationObjects(Components);
    for (int i = 0; i < Components; ++i) {
      components->GetInformationObject(i)->Set(vtkDataArray::COMPONENT_RANGE(),
                                               all.Ranges[i].data(), 2);
    }
    info->Set(key, components);
  }
  const double lengths[] = {std::sqrt(all.Ranges[Components][0]),
                            std::sqrt(all.Ranges[Components][1])};
  info->Set(vtkDataArray::L2_NORM_RANGE(), lengths, 2);
  info->Set(vtkDataArray::L2_NORM_FINITE_RANGE(), lengths, 2);
}

void CacheRange(vtkAbstractArray *array, int threadCount) {
  auto *floats = vtkAOSDataArrayTemplate<float>::FastDownCast(array);
  if (floats && floats->GetNumberOfComponents() == 1) {
    Cache<1>(floats, threadCount);
  } else if (floats && floats->GetNumberOfComponents() == 3) {
    Cache<3>(floats, threadCount);
  }
}

} // namespace

void CacheRanges(vtkPolyData *mesh, int threadCount) {
  if (mesh->GetNumberOfPoints() == 0) {
    return;
  }
  CacheRange(mesh->GetPoints()->GetData(), threadCount);
  for (int i = 0; i < mesh->GetPointData()->GetNumberOfArrays(); ++i) {
    CacheRange(mesh->GetPointData()->GetAbstractArray(i), threadCount);
  }
}

} // namespace isoslab_vtk
