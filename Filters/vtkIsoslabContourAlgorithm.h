/**
 * @class   vtkIsoslabContourAlgorithm
 * @brief   the settings and the output that all of Isoslab's contour algorithms share
 *
 * The output is a welded triangle mesh whose arrays are the core's own buffers. They stay valid
 * after the algorithm is gone, and may be resized or freed on any thread. Its field data tells what
 * happened: IsoslabDevice, IsoslabSlabs, IsoslabPeakDeviceBytes and IsoslabUploadedBytes.
 *
 * A failed update reports one error, leaves the output empty and sets GetErrorCode(). The pipeline
 * itself goes on, so that a failure on one MPI rank does not leave the others waiting.
 *
 * @sa vtkIsoslabContour vtkIsoslabContourFile
 */
#ifndef vtkIsoslabContourAlgorithm_h
#define vtkIsoslabContourAlgorithm_h

#include "vtkIsoslabDevice.h"
#include "vtkIsoslabThresholdRule.h"

#include <vtkNew.h>
#include <vtkPolyDataAlgorithm.h>

class vtkContourValues;
struct isoslab_report;
namespace isoslab_vtk {
class ContourRun;
}

class VTKISOSLABFILTERS_EXPORT vtkIsoslabContourAlgorithm : public vtkPolyDataAlgorithm {
public:
  vtkTypeMacro(vtkIsoslabContourAlgorithm, vtkPolyDataAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;
  vtkMTimeType GetMTime() override;

  enum Methods { MARCHING_CUBES = 0, MARCHING_TETRAHEDRA = 1 };
  enum NormalsMethods { GRADIENT = 0, FACES = 1 };
  enum Caps { CAP_NONE = 0, CAP_ABOVE = 1, CAP_BELOW = 2 };
  enum Labels { NO_LABELS = 0, LISTED_LABELS = 1, ALL_LABELS = 2 };

  ///@{
  /// The isovalues, as in vtkContourFilter. A sample is inside when it is >= the isovalue.
  void SetValue(int i, double value);
  double GetValue(int i);
  double *GetValues() VTK_SIZEHINT(GetNumberOfContours());
  void GetValues(double *values);
  void SetNumberOfContours(int count);
  vtkIdType GetNumberOfContours();
  void GenerateValues(int count, double range[2]);
  void GenerateValues(int count, double first, double last);
  ///@}

  ///@{
  /// Contours at a threshold of the whole input instead of the isovalues: vtkIsoslabThresholdRule's
  /// AUTO, or OTSU, which is also "on". The field data's IsoslabIsovalue tells it. OFF by default.
  vtkSetMacro(AutomaticIsovalue, int);
  vtkGetMacro(AutomaticIsovalue, int);
  vtkBooleanMacro(AutomaticIsovalue, int);
  void SetAutomaticIsovalueToAuto() { this->SetAutomaticIsovalue(vtkIsoslabThresholdRule::AUTO); }
  ///@}

  ///@{
  /// Takes an image's samples as labels, and gives each a closed surface with the cell array
  /// "Label": those that the isovalues list, or all but 0. NO_LABELS by default. The array has 64
  /// bits if a label needs them.
  vtkSetClampMacro(ContourLabels, int, NO_LABELS, ALL_LABELS);
  vtkGetMacro(ContourLabels, int);
  void SetContourLabelsToNone() { this->SetContourLabels(NO_LABELS); }
  void SetContourLabelsToListed() { this->SetContourLabels(LISTED_LABELS); }
  void SetContourLabelsToAll() { this->SetContourLabels(ALL_LABELS); }
  ///@}

  ///@{
  /// Closes the phase above or below the isovalue at a structured grid's faces and along its hidden
  /// cells. Normals then point out of that phase. CAP_NONE by default.
  vtkSetClampMacro(CapBoundaries, int, CAP_NONE, CAP_BELOW);
  vtkGetMacro(CapBoundaries, int);
  void SetCapBoundariesToNone() { this->SetCapBoundaries(CAP_NONE); }
  void SetCapBoundariesToAbove() { this->SetCapBoundaries(CAP_ABOVE); }
  void SetCapBoundariesToBelow() { this->SetCapBoundaries(CAP_BELOW); }
  ///@}

  ///@{
  /// These keep some components of an image's capped phase, or without caps of the one above: the
  /// largest, or those with at least so many samples. Samples join by 6 (default) or 26 neighbours,
  /// in components and also in the surface of a capped phase or a label.
  vtkSetMacro(KeepLargestComponent, bool);
  vtkGetMacro(KeepLargestComponent, bool);
  vtkBooleanMacro(KeepLargestComponent, bool);
  vtkSetClampMacro(MinimumComponentSize, vtkTypeInt64, 0, VTK_TYPE_INT64_MAX);
  vtkGetMacro(MinimumComponentSize, vtkTypeInt64);
  vtkSetMacro(Connectivity, int);
  vtkGetMacro(Connectivity, int);
  ///@}

  ///@{
  /// Adds the point array "Normals": unit vectors towards lower values. On by default.
  vtkSetMacro(ComputeNormals, vtkTypeBool);
  vtkGetMacro(ComputeNormals, vtkTypeBool);
  vtkBooleanMacro(ComputeNormals, vtkTypeBool);
  ///@}

  ///@{
  /// GRADIENT (default) interpolates central differences; FACES averages the adjacent triangles.
  /// Unstructured grids always use FACES.
  vtkSetClampMacro(NormalsMethod, int, GRADIENT, FACES);
  vtkGetMacro(NormalsMethod, int);
  void SetNormalsMethodToGradient() { this->SetNormalsMethod(GRADIENT); }
  void SetNormalsMethodToFaces() { this->SetNormalsMethod(FACES); }
  ///@}

  ///@{
  /// Adds the point array "Gradients". Off by default.
  vtkSetMacro(ComputeGradients, vtkTypeBool);
  vtkGetMacro(ComputeGradients, vtkTypeBool);
  vtkBooleanMacro(ComputeGradients, vtkTypeBool);
  ///@}

  ///@{
  /// Adds each point's isovalue, with the contoured array's name and type. On by default.
  vtkSetMacro(ComputeScalars, vtkTypeBool);
  vtkGetMacro(ComputeScalars, vtkTypeBool);
  vtkBooleanMacro(ComputeScalars, vtkTypeBool);
  ///@}

  ///@{
  /// DEFAULT_PRECISION is that of the input's points. For an image it is float, or double when
  /// float could not separate the samples.
  vtkSetClampMacro(OutputPointsPrecision, int, SINGLE_PRECISION, DEFAULT_PRECISION);
  vtkGetMacro(OutputPointsPrecision, int);
  ///@}

  ///@{
  /// MARCHING_CUBES (default), or MARCHING_TETRAHEDRA with six tetrahedra a cube.
  vtkSetClampMacro(Method, int, MARCHING_CUBES, MARCHING_TETRAHEDRA);
  vtkGetMacro(Method, int);
  void SetMethodToMarchingCubes() { this->SetMethod(MARCHING_CUBES); }
  void SetMethodToMarchingTetrahedra() { this->SetMethod(MARCHING_TETRAHEDRA); }
  ///@}

  /// Device, DeviceMemoryBudget, HostMemoryBudget and Profiling; see vtkIsoslabDevice.h.
  vtkIsoslabDeviceMacro();

  ///@{
  /// An upper bound on the thickness of a slab, in cell layers. 0 (default) is automatic.
  vtkSetClampMacro(SlicesPerSlab, int, 0, VTK_INT_MAX);
  vtkGetMacro(SlicesPerSlab, int);
  ///@}

  ///@{
  /// A larger mesh is an error that states the true count, over all blocks. 0 (default) is no
  /// limit.
  vtkSetClampMacro(MaximumTriangles, vtkTypeInt64, 0, VTK_TYPE_INT64_MAX);
  vtkGetMacro(MaximumTriangles, vtkTypeInt64);
  ///@}

  ///@{
  /// 64-bit connectivity, however small the mesh. It takes more memory, but VTK reads it in place,
  /// where it copies 32-bit ids cell by cell. Off by default.
  vtkSetMacro(WideIds, bool);
  vtkGetMacro(WideIds, bool);
  vtkBooleanMacro(WideIds, bool);
  ///@}

#ifndef __VTK_WRAP__
  /// Counts, memory and times of the core's latest call, which is not a sum over blocks; see
  /// isoslab.h. Valid until the next one.
  const isoslab_report *GetLastReport();
#endif

  vtkIsoslabContourAlgorithm(const vtkIsoslabContourAlgorithm &) = delete;
  void operator=(const vtkIsoslabContourAlgorithm &) = delete;

protected:
  vtkIsoslabContourAlgorithm();
  ~vtkIsoslabContourAlgorithm() override;

  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

  /// Contours the input and fills the output. Reports a failure by throwing.
  virtual void Contour(isoslab_vtk::ContourRun &run, vtkInformationVector **inputVector,
                       vtkInformation *outInfo) = 0;

  /// The host budget in bytes, with an automatic one worked out.
  vtkTypeUInt64 GetHostBudgetBytes() {
    return this->Engine.GetHostBudgetBytes();
  }

private:
  vtkNew<vtkContourValues> ContourValues;
  int AutomaticIsovalue = vtkIsoslabThresholdRule::OFF;
  int ContourLabels = NO_LABELS;
  int CapBoundaries = CAP_NONE;
  bool KeepLargestComponent = false;
  vtkTypeInt64 MinimumComponentSize = 0;
  int Connectivity = 6;
  vtkTypeBool ComputeNormals = 1;
  int NormalsMethod = GRADIENT;
  vtkTypeBool ComputeGradients = 0;
  vtkTypeBool ComputeScalars = 1;
  int OutputPointsPrecision = DEFAULT_PRECISION;
  int Method = MARCHING_CUBES;
  int SlicesPerSlab = 0;
  vtkTypeInt64 MaximumTriangles = 0;
  bool WideIds = false;
};

#endif
