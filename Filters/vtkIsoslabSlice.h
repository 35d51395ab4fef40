/**
 * @class   vtkIsoslabSlice
 * @brief   cuts any dataset with a plane on a GPU or on all cores, as ParaView's Slice does
 *
 * It is the contour of the plane's distance, so it takes what vtkIsoslabContour takes and has its
 * devices, budgets and limits. The contour values are offsets: each moves the plane by that
 * multiple of its normal. There is one at 0 by default. All arrays are carried onto the slice, and
 * none is computed.
 *
 * An unstructured mesh stays on the device, where this filter shares it with all others of Isoslab.
 * A moved plane then uploads nothing.
 *
 * A plane on an outer face gives that face if its normal points outwards, or if the input is one or
 * more 3D images. Under MPI, all ranks update the slice of a composite input together.
 *
 * @sa vtkIsoslabContour
 */
#ifndef vtkIsoslabSlice_h
#define vtkIsoslabSlice_h

#include "vtkIsoslabContour.h"

#include <vtkImplicitFunction.h>
#include <vtkSmartPointer.h>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabSlice : public vtkIsoslabContour {
public:
  static vtkIsoslabSlice *New();
  vtkTypeMacro(vtkIsoslabSlice, vtkIsoslabContour);
  void PrintSelf(ostream &os, vtkIndent indent) override;
  vtkMTimeType GetMTime() override;

  ///@{
  /// A vtkPlane, which may have a linear transform.
  vtkSetSmartPointerMacro(CutFunction, vtkImplicitFunction);
  vtkGetSmartPointerMacro(CutFunction, vtkImplicitFunction);
  ///@}

  ///@{
  /// If it is set, the plane for an input that is a hyper-tree grid, as in ParaView's Slice.
  vtkSetSmartPointerMacro(HyperTreeGridCutFunction, vtkImplicitFunction);
  vtkGetSmartPointerMacro(HyperTreeGridCutFunction, vtkImplicitFunction);
  ///@}

  ///@{
  /// ParaView's Slice can extract whole cells instead. Here that is an error.
  vtkSetMacro(CrinkleSlice, bool);
  vtkGetMacro(CrinkleSlice, bool);
  ///@}

  /// The plane that the next update takes, with its offset and transform applied. False, with
  /// nothing stored, if the cut function is no plane.
  bool GetCutPlane(double origin[3], double normal[3]);

  vtkIsoslabSlice(const vtkIsoslabSlice &) = delete;
  void operator=(const vtkIsoslabSlice &) = delete;

protected:
  vtkIsoslabSlice();
  ~vtkIsoslabSlice() override;

  void Contour(isoslab_vtk::ContourRun &run, vtkInformationVector **inputVector,
               vtkInformation *outInfo) override;

private:
  vtkSmartPointer<vtkImplicitFunction> CutFunction;
  vtkSmartPointer<vtkImplicitFunction> HyperTreeGridCutFunction;
  bool CrinkleSlice = false;
};

#endif
