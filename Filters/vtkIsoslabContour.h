/**
 * @class   vtkIsoslabContour
 * @brief   a vtkContourFilter that contours any dataset on a GPU or on all cores
 *
 * Choose a point or cell array of any numeric type with SetInputArrayToProcess(); the default is
 * the active scalars. The mesh has the same bytes on every device and under every budget.
 *
 * Structured 3D grids and linear 3D cells run on the device. Other cells and hyper-tree grids go to
 * VTK's own contour, for which IsoslabDevice lists "vtk". A composite dataset gives a composite
 * output, in which leaves that lack the array are empty.
 *
 * An input that fits stays on the device until its array or its dataset is marked as modified, and
 * an unstructured mesh also while only its scalars change. A structured input that exceeds
 * HostMemoryBudget is requested from upstream in slabs, unless upstream already holds it.
 *
 * Components and labels need a whole image in memory. Under MPI the first rank makes them
 * alone. Caps and labels close each block of a composite dataset by itself.
 *
 * Hidden cells, duplicate (ghost) cells and cells with a NaN corner give no triangles. Where
 * samples equal the isovalue, triangles may have no area, as with vtkFlyingEdges3D.
 *
 * @sa vtkIsoslabContourAlgorithm vtkIsoslabContourFile vtkIsoslabContourOverride
 */
#ifndef vtkIsoslabContour_h
#define vtkIsoslabContour_h

#include "vtkIsoslabContourAlgorithm.h"

#include <memory>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabContour : public vtkIsoslabContourAlgorithm {
public:
  static vtkIsoslabContour *New();
  vtkTypeMacro(vtkIsoslabContour, vtkIsoslabContourAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;
  vtkMTimeType GetMTime() override;
  vtkTypeBool ProcessRequest(vtkInformation *request, vtkInformationVector **inputVector,
                             vtkInformationVector *outputVector) override;

  enum VectorModes { COMPONENT = -1, MAGNITUDE = VTK_INT_MAX };
  ///@{
  /// Whether an array of several components is contoured by ArrayComponent, the default, or by the
  /// length of its tuples.
  vtkSetMacro(VectorMode, int);
  vtkGetMacro(VectorMode, int);
  void SetVectorModeToComponent() { this->SetVectorMode(COMPONENT); }
  void SetVectorModeToMagnitude() { this->SetVectorMode(MAGNITUDE); }
  ///@}

  ///@{
  /// Interpolates the other point arrays onto the mesh and copies the cell arrays. Ids, bits and
  /// strings take the nearer sample's value. On by default.
  vtkSetMacro(InterpolateAttributes, vtkTypeBool);
  vtkGetMacro(InterpolateAttributes, vtkTypeBool);
  vtkBooleanMacro(InterpolateAttributes, vtkTypeBool);
  ///@}

  vtkIsoslabContour(const vtkIsoslabContour &) = delete;
  void operator=(const vtkIsoslabContour &) = delete;

protected:
  vtkIsoslabContour();
  ~vtkIsoslabContour() override;

  int FillInputPortInformation(int port, vtkInformation *info) override;
  int RequestUpdateExtent(vtkInformation *request, vtkInformationVector **inputVector,
                          vtkInformationVector *outputVector) override;
  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;
  void Contour(isoslab_vtk::ContourRun &run, vtkInformationVector **inputVector,
               vtkInformation *outInfo) override;

private:
  void MakeSurfaces(isoslab_vtk::ContourRun &run, vtkInformationVector **inputVector,
                    vtkInformation *outInfo);

  int VectorMode = COMPONENT;
  vtkTypeBool InterpolateAttributes = 1;

  struct Internals;
  std::unique_ptr<Internals> State;
};

#endif
