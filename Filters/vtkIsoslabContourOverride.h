/**
 * @class   vtkIsoslabContourOverride
 * @brief   makes every new vtkContourFilter run on Isoslab, ParaView's Contour included
 *
 * While it is enabled, VTK's object factory answers vtkContourFilter::New() with a subclass that
 * hands point arrays of volumes and unstructured grids to a vtkIsoslabContour. VTK's own code still
 * does the rest: surfaces, flat grids, polygons instead of triangles, and points that are not to be
 * merged. The field data's IsoslabDevice tells that Isoslab ran.
 *
 * Up to four inputs stay on the device, even from one filter to the next. Each is released when it
 * is deleted, and all are when the override is disabled.
 *
 * The settings hold for the whole process. Change them while no other thread uses VTK.
 *
 * @sa vtkIsoslabContour
 */
#ifndef vtkIsoslabContourOverride_h
#define vtkIsoslabContourOverride_h

#include "vtkIsoslabFiltersModule.h"

#include <vtkObject.h>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabContourOverride : public vtkObject {
public:
  static vtkIsoslabContourOverride *New();
  vtkTypeMacro(vtkIsoslabContourOverride, vtkObject);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  ///@{
  /// Off by default. Filters that were made while it was off keep to VTK's code.
  static void SetEnabled(bool isEnabled);
  static bool GetEnabled();
  ///@}

  ///@{
  /// As in vtkIsoslabDevice.h.
  static void SetDevice(const char *device);
  static const char *GetDevice();
  static void SetDeviceMemoryBudget(int mebibytes);
  static int GetDeviceMemoryBudget();
  ///@}

  /// How many inputs are being kept.
  static int GetNumberOfKeptInputs();

  vtkIsoslabContourOverride(const vtkIsoslabContourOverride &) = delete;
  void operator=(const vtkIsoslabContourOverride &) = delete;

protected:
  vtkIsoslabContourOverride() = default;
  ~vtkIsoslabContourOverride() override = default;
};

#endif
