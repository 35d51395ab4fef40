/**
 * @class   vtkIsoslabPrepare
 * @brief   crops, downsamples, masks, corrects and smooths a scan, on a GPU or on all cores
 *
 * It takes one point array of an image, chosen with SetInputArrayToProcess() or else the active
 * scalars, and runs the steps in the order of the properties below. The output has that array
 * alone: as float after downsampling, beam-hardening correction or a filter, and else in its own
 * type. It has the same bytes on every device, under every budget and in every sub-extent.
 *
 * Only the samples that the requested sub-extent is made from are requested from upstream, in slabs
 * if they exceed HostMemoryBudget. An automatic cylinder and the beam hardening are fitted to
 * slices from all over the crop, once for each version and time step of the input.
 *
 * Under MPI, an input that is not straight from a reader of sub-extents stays split as upstream
 * makes it, and the ranks exchange what each needs. All must then update together.
 *
 * A failed update reports one error, leaves the output empty and sets GetErrorCode().
 *
 * @sa vtkIsoslabContour vtkIsoslabContourFile
 */
#ifndef vtkIsoslabPrepare_h
#define vtkIsoslabPrepare_h

#include "vtkIsoslabDevice.h"

#include <vtkImageAlgorithm.h>

#include <memory>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabPrepare : public vtkImageAlgorithm {
public:
  static vtkIsoslabPrepare *New();
  vtkTypeMacro(vtkIsoslabPrepare, vtkImageAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  enum Cylinders { NO_CYLINDER = 0, MANUAL_CYLINDER = 1, AUTOMATIC_CYLINDER = 2 };

  ///@{
  /// The component of the array to prepare. 0 by default.
  vtkSetMacro(ArrayComponent, int);
  vtkGetMacro(ArrayComponent, int);
  ///@}

  ///@{
  /// Keeps the samples of CropBox, which holds the first and last index along x, y and z. Indices
  /// and origin stay as they are. Off by default.
  vtkSetMacro(UseCropBox, bool);
  vtkGetMacro(UseCropBox, bool);
  vtkBooleanMacro(UseCropBox, bool);
  vtkSetVector6Macro(CropBox, int);
  vtkGetVector6Macro(CropBox, int);
  ///@}

  ///@{
  /// Takes this many samples off both ends of x, y and z. None by default.
  vtkSetVector3Macro(CropBorder, int);
  vtkGetVector3Macro(CropBorder, int);
  ///@}

  ///@{
  /// Averages cubes of this side, from 1 (default) to 64. Each lies at the centre of its samples.
  vtkSetMacro(Downsample, int);
  vtkGetMacro(Downsample, int);
  ///@}

  ///@{
  /// Marks the points outside a cylinder along z as hidden in the ghost array. The centre and the
  /// radius of a manual one are in the input's indices. The field data's IsoslabCylinder tells
  /// those that were used. NO_CYLINDER by default.
  vtkSetClampMacro(Cylinder, int, NO_CYLINDER, AUTOMATIC_CYLINDER);
  vtkGetMacro(Cylinder, int);
  void SetCylinderToNone() { this->SetCylinder(NO_CYLINDER); }
  void SetCylinderToManual() { this->SetCylinder(MANUAL_CYLINDER); }
  void SetCylinderToAutomatic() { this->SetCylinder(AUTOMATIC_CYLINDER); }
  vtkSetVector2Macro(CylinderCenter, double);
  vtkGetVector2Macro(CylinderCenter, double);
  vtkSetMacro(CylinderRadius, double);
  vtkGetMacro(CylinderRadius, double);
  ///@}

  ///@{
  /// Flattens the solid's brightness about the plug's axis. Off by default.
  vtkSetMacro(BeamHardening, bool);
  vtkGetMacro(BeamHardening, bool);
  vtkBooleanMacro(BeamHardening, bool);
  ///@}

  ///@{
  /// Takes the median of 3x3x3 samples. Off by default.
  vtkSetMacro(Median, bool);
  vtkGetMacro(Median, bool);
  vtkBooleanMacro(Median, bool);
  ///@}

  ///@{
  /// The width of a Gaussian in the output's samples, from 0 (default, none) to 32.
  vtkSetMacro(SmoothSigma, double);
  vtkGetMacro(SmoothSigma, double);
  ///@}

  /// Device, DeviceMemoryBudget, HostMemoryBudget and Profiling; see vtkIsoslabDevice.h.
  vtkIsoslabDeviceMacro();

  vtkIsoslabPrepare(const vtkIsoslabPrepare &) = delete;
  void operator=(const vtkIsoslabPrepare &) = delete;

protected:
  vtkIsoslabPrepare();
  ~vtkIsoslabPrepare() override;

  int FillInputPortInformation(int port, vtkInformation *info) override;
  int RequestInformation(vtkInformation *request, vtkInformationVector **inputVector,
                         vtkInformationVector *outputVector) override;
  int RequestUpdateExtent(vtkInformation *request, vtkInformationVector **inputVector,
                          vtkInformationVector *outputVector) override;
  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

private:
  int ArrayComponent = 0;
  bool UseCropBox = false;
  int CropBox[6] = {0, 0, 0, 0, 0, 0};
  int CropBorder[3] = {0, 0, 0};
  int Downsample = 1;
  int Cylinder = NO_CYLINDER;
  double CylinderCenter[2] = {0, 0};
  double CylinderRadius = 0;
  bool BeamHardening = false;
  bool Median = false;
  double SmoothSigma = 0;

  struct Internals;
  std::unique_ptr<Internals> State;
};

#endif
