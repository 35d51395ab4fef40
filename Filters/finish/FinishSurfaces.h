// Smooths and simplifies surfaces that VTK holds. Blocks and MPI pieces are finished as one mesh on
// the first rank, so that their seams stay closed, and each then gets its own triangles back.
#ifndef isoslab_vtk_FinishSurfaces_h
#define isoslab_vtk_FinishSurfaces_h

#include "common/Ranks.h"
#include "output/RunReport.h"

#include <isoslab_finish.h>

namespace isoslab_vtk {

/// Replaces the vtkPolyData `data`, or each one among its blocks. One without polygons or strips
/// stays as it is. All ranks call this together, and get the same bound and counts.
RunReport FinishSurfaces(isoslab_context *context, isoslab_finish_options options,
                         const Ranks &ranks, vtkDataObject *data);

/// After a failure. A composite output keeps the structure that MPI ranks must agree on.
void EmptyLeaves(vtkDataObject *output);

/// Fails unless the request is for all of the data, or the other ranks have the rest.
void RequireWholeSurface(vtkInformation *outInfo);

} // namespace isoslab_vtk

#endif
