// An array caches its ranges in its information, but vtkFieldData has them computed anew for each
// copy of a dataset, and ParaView 6 asks there. This array answers that from its cache too.
#ifndef isoslab_vtk_RangeKeepingArray_h
#define isoslab_vtk_RangeKeepingArray_h

#include <vtkDataArray.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>

namespace isoslab_vtk {

/// It has no class name of its own, so to VTK and to Python it is an `Array`.
template <typename Array> class RangeKeepingArray : public Array {
public:
  static vtkDataArray *New() {
    auto *array = new RangeKeepingArray;
    array->InitializeObjectBase();
    return array;
  }

protected:
  using Array::ComputeFiniteScalarRange;
  using Array::ComputeFiniteVectorRange;
  using Array::ComputeScalarRange;
  using Array::ComputeVectorRange;

  bool ComputeScalarRange(double *ranges, const unsigned char *ghosts,
                          unsigned char skipped) override {
    return (!ghosts && this->Recall(vtkDataArray::PER_COMPONENT(), ranges)) ||
           Array::ComputeScalarRange(ranges, ghosts, skipped);
  }
  bool ComputeFiniteScalarRange(double *ranges, const unsigned char *ghosts,
                                unsigned char skipped) override {
    return (!ghosts && this->Recall(vtkDataArray::PER_FINITE_COMPONENT(), ranges)) ||
           Array::ComputeFiniteScalarRange(ranges, ghosts, skipped);
  }
  bool ComputeVectorRange(double range[2], const unsigned char *ghosts,
                          unsigned char skipped) override {
    return (!ghosts && Recall(this->GetInformation(), vtkDataArray::L2_NORM_RANGE(), range)) ||
           Array::ComputeVectorRange(range, ghosts, skipped);
  }
  bool ComputeFiniteVectorRange(double range[2], const unsigned char *ghosts,
                                unsigned char skipped) override {
    return (!ghosts &&
            Recall(this->GetInformation(), vtkDataArray::L2_NORM_FINITE_RANGE(), range)) ||
           Array::ComputeFiniteVectorRange(range, ghosts, skipped);
  }

private:
  static bool Recall(vtkInformation *cache, vtkInformationDoubleVectorKey *key, double range[2]) {
    if (!cache || !cache->Has(key)) {
      return false;
    }
    cache->Get(key, range);
    return true;
  }

  bool Recall(vtkInformationInformationVectorKey *key, double *ranges) {
    vtkInformationVector *components = this->GetInformation()->Get(key);
    for (int i = 0; components && i < this->GetNumberOfComponents(); ++i) {
      if (!Recall(components->GetInformationObject(i), vtkDataArray::COMPONENT_RANGE(),
                  &ranges[2 * i])) {
        return false;
      }
    }
    return components != nullptr;
  }
};

} // namespace isoslab_vtk

#endif
