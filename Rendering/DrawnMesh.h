// One version of a vtkPolyData, and what has been worked out for drawing it.
#ifndef isoslab_vtk_DrawnMesh_h
#define isoslab_vtk_DrawnMesh_h

#include "Coloring.h"
#include "TriangleMapper.h"

#include <map>
#include <memory>
#include <set>

namespace isoslab_vtk {

using Handles = std::set<isoslab_handle>;

class DrawnMesh {
public:
  /// `earlier` is the set of handles that GetHandles() gave for meshes that this one replaces.
  DrawnMesh(vtkPolyData *data, std::shared_ptr<const Handles> earlier);

  /// Changes with anything in `data`, which its own GetMTime() does not.
  static vtkMTimeType TimeOf(vtkPolyData *data);
  vtkMTimeType GetTime() const { return this->Time; }
  /// Those of the dataset's arrays that have been described.
  Handles GetHandles() const;
  bool HasOnlyTriangles() const { return this->OnlyTriangles; }

  /// All but its place and the colour map's scale. May throw.
  isoslab_drawn_mesh Describe(const Paint &paint, vtkIsoslabMapper &mapper, bool isFlat);

  /// Holds the mesh's buffers, while OpenGL draws it.
  vtkSmartPointer<TriangleMapper> OpenGL;

private:
  struct Named {
    vtkSmartPointer<vtkDataArray> Array;
    isoslab_handle Original, Handle;
  };
  /// The array in a form that the core reads, with a handle for its contents.
  const Named &Name(vtkDataArray *array, isoslab_type type);

  vtkPolyData *Data;
  vtkMTimeType Time;
  std::shared_ptr<const Handles> Earlier;
  bool OnlyTriangles;
  std::map<std::pair<vtkDataArray *, isoslab_type>, Named> Arrays;
  Values Painted;
  vtkTimeStamp PaintTime;
};

/// A leaf that is about to be drawn.
struct DrawnLeaf {
  vtkPolyData *Data;
  DrawnMesh *Geometry;
  Paint Look;
};

/// Keeps a DrawnMesh for each leaf, for as long as that stays visible and the same.
class DrawnMeshes {
public:
  /// Returns whether any mesh came or went.
  bool Update(const std::vector<Leaf> &leaves);
  DrawnMesh &Of(vtkPolyData *data) { return this->All.at(data); }
  void ReleaseOpenGL();

private:
  std::map<vtkPolyData *, DrawnMesh> All;
};

} // namespace isoslab_vtk

#endif
