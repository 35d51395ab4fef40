// What vtkContourFilter::New() gives while vtkIsoslabContourOverride is enabled.
#ifndef isoslab_vtk_StandIn_h
#define isoslab_vtk_StandIn_h

#include <vtkContourFilter.h>

class vtkIsoslabContour;

namespace isoslab_vtk {

/// To its callers and to the pipeline it is VTK's filter, with those defaults and requests. Only
/// the work on one dataset goes to a vtkIsoslabContour.
class vtkIsoslabContourStandIn : public vtkContourFilter {
public:
  static vtkIsoslabContourStandIn *New();
  vtkTypeMacro(vtkIsoslabContourStandIn, vtkContourFilter);

protected:
  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

private:
  bool SuitsIsoslab(vtkDataSet *input, vtkDataArray *array);
  vtkDataSet *OriginalOf(vtkDataSet *input);
  void PassSettings(vtkDataSet *input, vtkIsoslabContour *filter);
  void Run(vtkIsoslabContour *filter, vtkDataSet *input, vtkPolyData *output);
};

} // namespace isoslab_vtk

#endif
