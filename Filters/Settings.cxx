#include "Settings.h"

#include "vtkIsoslabContourAlgorithm.h"

#include <vtkVersion.h>

namespace isoslab_vtk {
namespace {

isoslab_normals Normals(vtkIsoslabContourAlgorithm &algorithm) {
  if (!algorithm.GetComputeNormals()) {
    return ISOSLAB_NORMALS_NONE;
  }
  return algorithm.GetNormalsMethod() == vtkIsoslabContourAlgorithm::FACES
             ? ISOSLAB_NORMALS_FACES
             : ISOSLAB_NORMALS_GRADIENT;
}

isoslab_precision Precision(int outputPointsPrecision) {
  switch (outputPointsPrecision) {
  case vtkAlgorithm::SINGLE_PRECISION: return ISOSLAB_PRECISION_FLOAT;
  case vtkAlgorithm::DOUBLE_PRECISION: return ISOSLAB_PRECISION_DOUBLE;
  default: return ISOSLAB_PRECISION_AUTO;
  }
}

} // namespace

isoslab_contour_options ContourOptions(vtkIsoslabContourAlgorithm &algorithm) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = algorithm.GetValues();
  options.isovalue_count = algorithm.GetNumberOfContours();
  options.method = algorithm.GetMethod() == vtkIsoslabContourAlgorithm::MARCHING_TETRAHEDRA
                       ? ISOSLAB_MARCHING_TETRAHEDRA
                       : ISOSLAB_MARCHING_CUBES;
  options.normals = Normals(algorithm);
  options.precision = Precision(algorithm.GetOutputPointsPrecision());
  options.with_gradients = algorithm.GetComputeGradients();
  options.with_scalars = algorithm.GetComputeScalars();
  options.with_offsets = 1;
  options.slices_per_slab = algorithm.GetSlicesPerSlab();
  options.maximum_triangles = algorithm.GetMaximumTriangles();
  return options;
}

bool ReportProgress(vtkAlgorithm &algorithm, double fraction) {
  algorithm.UpdateProgress(fraction);
  // CheckAbort() also makes the next update run again. It came with ParaView 5.11 and VTK 9.3.
#if VTK_MAJOR_VERSION > 9 || VTK_MINOR_VERSION > 2 || VTK_BUILD_VERSION >= 20221101
  return !algorithm.CheckAbort();
#else
  return !algorithm.GetAbortExecute();
#endif
}

} // namespace isoslab_vtk
