// The triangles of several surfaces, on any number of ranks, as one mesh for the core.
#ifndef isoslab_vtk_JoinedSurface_h
#define isoslab_vtk_JoinedSurface_h

#include "common/Ranks.h"

#include <isoslab_finish.h>

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <vector>

namespace isoslab_vtk {

/// One surface of this rank.
struct SurfacePart {
  vtkPolyData *Output;
  vtkSmartPointer<vtkPolyData> Source; // has only triangles, some of which may be ghosts
  int64_t FirstPoint, FirstTriangle;   // among all ranks' parts
  int64_t TriangleCount;
};

class JoinedSurface {
public:
  /// Takes those that have polygons or strips. Fails if one is damaged. This does not communicate.
  void Add(vtkPolyData *surface);
  /// Moves all ranks' triangles to the first, and gives each part its place among them.
  void Gather(const Ranks &ranks);
  /// On the first rank. Each element carries its own number as its one array.
  isoslab_triangle_mesh Describe();

  const std::vector<SurfacePart> &GetParts() const { return this->Parts; }
  /// Of one of this rank's triangles, the cell of its part's source.
  vtkIdType GetCell(int64_t triangle) const { return this->Cells[triangle - this->FirstTriangle]; }
  const double *GetPosition(int64_t point) const { return &this->Points[3 * point]; }

  /// Gather() makes these hold for all ranks.
  bool HasDoubles = false, HasNormals = false, HasPatches = false;
  bool DropsCells = false; // vertices or lines

private:
  void AddTriangles(vtkPolyData *source, int64_t firstPoint);

  std::vector<SurfacePart> Parts;
  int64_t FirstTriangle = 0; // of this rank
  std::vector<vtkIdType> Cells;
  std::vector<double> Points;
  std::vector<int32_t> Triangles;
  std::vector<uint8_t> Patches;
  std::vector<uint32_t> Groups; // each triangle's part

  std::vector<float> NarrowPoints;
  std::vector<int32_t> Numbers;
  isoslab_array NumberArrays[2];
  int64_t PartCount = 0; // of all ranks
};

} // namespace isoslab_vtk

#endif
