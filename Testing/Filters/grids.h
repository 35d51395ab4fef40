// An image's samples in every other kind of dataset, and comparisons with vtkContourFilter.
#ifndef ISOSLAB_TESTING_FILTERS_GRIDS_H
#define ISOSLAB_TESTING_FILTERS_GRIDS_H

#include "support.h"

#include <vtkCompositeDataSet.h>
#include <vtkContourFilter.h>
#include <vtkUnstructuredGrid.h>

using DataSet = vtkSmartPointer<vtkDataSet>;
using Grid = vtkSmartPointer<vtkUnstructuredGrid>;

/// Plain is vtkImageData. In Mixed, every other layer of hexahedra is made of polyhedra.
enum class Kind { Plain, Uniform, Rectilinear, Curvilinear, Explicit, Hexahedra, Polyhedra, Mixed };
const char *NameOf(Kind kind);

/// The same points and cells in the same order, with the image's own arrays.
DataSet Convert(vtkImageData *image, Kind kind);
Grid ConvertToGrid(vtkImageData *image, Kind kind = Kind::Hexahedra);

/// Sets `flag` in the ghost array wherever `isFlagged`.
void AddGhosts(vtkImageData *image, int association, int flag, const Field &isFlagged);

/// vtkContourFilter, without normals.
vtkSmartPointer<vtkContourFilter> MakePeer(vtkDataObject *input, double isovalue);
/// In order, and with a null for each empty place. A dataset is its own only leaf.
std::vector<vtkDataObject *> LeavesOf(vtkDataObject *data);

double AreaOf(vtkPolyData *mesh);
/// Each point of either mesh has one of the other within `tolerance`, whose arrays are the same to
/// 1e-4 of their range in `input`. Unlike SamePoints(), this allows for points that repeat.
testing::AssertionResult SamePlaces(vtkPolyData *actual, vtkPolyData *expected, vtkDataSet *input,
                                    double tolerance);
/// Normals and winding both point away from `centre`.
testing::AssertionResult FacesAwayFrom(vtkPolyData *mesh, const Vector &centre);

#endif
