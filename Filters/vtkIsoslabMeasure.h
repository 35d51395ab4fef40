/**
 * @class   vtkIsoslabMeasure
 * @brief   measures the pore space or the phases of a scan, on a GPU or on all cores
 *
 * It splits one point array of an image, chosen with SetInputArrayToProcess() or else the active
 * scalars, into pores and solid. Each point is a voxel. Hidden points and NaN are neither pore nor
 * solid. Lengths are in the units of the spacing, and the numbers are the same on every device and
 * under every budget. An input beyond HostMemoryBudget is taken from upstream in slabs.
 *
 * An image that is one sample thick is measured in 2D.
 *
 * Of several pieces, the first measures the whole image and the others are empty. That takes a
 * source that can make any sub-extent, or one that gives the first piece everything.
 *
 * A failed update reports one error, leaves all outputs empty and sets GetErrorCode().
 *
 * @sa vtkIsoslabPrepare vtkIsoslabContour
 */
#ifndef vtkIsoslabMeasure_h
#define vtkIsoslabMeasure_h

#include "vtkIsoslabDevice.h"
#include "vtkIsoslabThresholdRule.h"

#include <vtkTableAlgorithm.h>

#include <memory>
#include <string>

class vtkImageData;

class VTKISOSLABFILTERS_EXPORT vtkIsoslabMeasure : public vtkTableAlgorithm {
public:
  static vtkIsoslabMeasure *New();
  vtkTypeMacro(vtkIsoslabMeasure, vtkTableAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  /// All but LABELS and THICKNESS are tables.
  enum OutputPorts {
    SUMMARY = 0,        ///< one row of numbers or, under ByLabel, one for each phase
    SLICES = 1,         ///< the porosity of each slice along z
    SIZES = 2,          ///< the components by size, in classes that double
    HISTOGRAM = 3,      ///< at most 256 bins
    LABELS = 4,         ///< an image, which is empty without GenerateLabels
    WALL_DISTANCES = 5, ///< the pore voxels by their distance to the solid
    PORE_SIZES = 6,     ///< the pore voxels by their local thickness
    DRAINAGE = 7,       ///< the saturation by radius and pressure
    THICKNESS = 8,      ///< an image, which is empty without GenerateThickness
    CONTACTS = 9        ///< under ByLabel, a row for each pair of labels that touch
  };
  vtkImageData *GetLabelOutput();
  vtkImageData *GetThicknessOutput();

  enum Phases { BELOW = 0, ABOVE = 1, DEFAULT_PHASE = 2 };

  ///@{
  /// The component of the array to measure. 0 by default.
  vtkSetMacro(ArrayComponent, int);
  vtkGetMacro(ArrayComponent, int);
  ///@}

  ///@{
  /// The value between pores and solid. Until it is set, an automatic one is taken.
  vtkSetMacro(Threshold, double);
  vtkGetMacro(Threshold, double);
  ///@}

  ///@{
  /// A vtkIsoslabThresholdRule, of which OTSU is also "on". UNLESS_GIVEN by default.
  vtkSetMacro(AutomaticThreshold, int);
  vtkGetMacro(AutomaticThreshold, int);
  vtkBooleanMacro(AutomaticThreshold, int);
  void SetAutomaticThresholdToAuto() { this->SetAutomaticThreshold(vtkIsoslabThresholdRule::AUTO); }
  ///@}

  ///@{
  /// Whether the pores are BELOW the threshold, or at and ABOVE it. DEFAULT_PHASE is below,
  /// but an error for an array of bits, or if most of a two-valued scan would be pore.
  vtkSetClampMacro(Pore, int, BELOW, DEFAULT_PHASE);
  vtkGetMacro(Pore, int);
  void SetPoreToBelow() { this->SetPore(BELOW); }
  void SetPoreToAbove() { this->SetPore(ABOVE); }
  ///@}

  ///@{
  /// 6 (default) joins pores by their faces, and 26 by their edges and corners too.
  vtkSetMacro(Connectivity, int);
  vtkGetMacro(Connectivity, int);
  ///@}

  ///@{
  /// Fills WALL_DISTANCES, and adds those distances and the tortuosity to the summary. This takes
  /// most of the time, and 9 bytes a voxel of the host budget; beyond that they are left out with a
  /// warning. On by default.
  vtkSetMacro(ComputeDistances, bool);
  vtkGetMacro(ComputeDistances, bool);
  vtkBooleanMacro(ComputeDistances, bool);
  ///@}

  ///@{
  /// Fills LABELS with the point array Label: 0 outside the pores, and from 1 on for the
  /// components in the order of their first voxels. It takes 4 bytes a voxel. Off by default.
  vtkSetMacro(GenerateLabels, bool);
  vtkGetMacro(GenerateLabels, bool);
  vtkBooleanMacro(GenerateLabels, bool);
  ///@}

  ///@{
  /// Measures each value as a phase, instead of pores and solid, and fills SUMMARY and CONTACTS. Of
  /// the other properties, only Connectivity then matters. Off by default.
  vtkSetMacro(ByLabel, bool);
  vtkGetMacro(ByLabel, bool);
  vtkBooleanMacro(ByLabel, bool);
  ///@}

  ///@{
  /// Fills PORE_SIZES and DRAINAGE, and adds their figures to the summary. This takes 7 bytes a
  /// voxel of the budgets. Off by default.
  vtkSetMacro(ComputePoreSizes, bool);
  vtkGetMacro(ComputePoreSizes, bool);
  vtkBooleanMacro(ComputePoreSizes, bool);
  ///@}

  enum Inlets { DEFAULT_INLET = 0, X_MIN, X_MAX, Y_MIN, Y_MAX, Z_MIN, Z_MAX, ALL_FACES };

  ///@{
  /// Where drainage starts. DEFAULT_INLET is Z_MIN, or Y_MIN for a single slice.
  vtkSetClampMacro(Inlet, int, DEFAULT_INLET, ALL_FACES);
  vtkGetMacro(Inlet, int);
  ///@}

  ///@{
  /// The step between the radii that are tried, in voxels. 1 by default.
  vtkSetMacro(RadiusStep, double);
  vtkGetMacro(RadiusStep, double);
  ///@}

  ///@{
  /// The liquid's surface tension in N/m, and its contact angle in degrees. Mercury's by default.
  vtkSetMacro(SurfaceTension, double);
  vtkGetMacro(SurfaceTension, double);
  vtkSetMacro(ContactAngle, double);
  vtkGetMacro(ContactAngle, double);
  ///@}

  ///@{
  /// The spacing's unit of length, such as "um". By default it is the input's IsoslabUnit. Without
  /// a known one, the pressures are NaN.
  vtkSetStdStringFromCharMacro(Unit);
  vtkGetCharFromStdStringMacro(Unit);
  ///@}

  ///@{
  /// With ComputePoreSizes, fills THICKNESS with the point array PoreRadius. It takes 4 bytes a
  /// voxel. Off by default.
  vtkSetMacro(GenerateThickness, bool);
  vtkGetMacro(GenerateThickness, bool);
  vtkBooleanMacro(GenerateThickness, bool);
  ///@}

  /// Device, DeviceMemoryBudget, HostMemoryBudget and Profiling; see vtkIsoslabDevice.h.
  vtkIsoslabDeviceMacro();

  vtkIsoslabMeasure(const vtkIsoslabMeasure &) = delete;
  void operator=(const vtkIsoslabMeasure &) = delete;

protected:
  vtkIsoslabMeasure();
  ~vtkIsoslabMeasure() override;

  int FillInputPortInformation(int port, vtkInformation *info) override;
  int FillOutputPortInformation(int port, vtkInformation *info) override;
  int RequestInformation(vtkInformation *request, vtkInformationVector **inputVector,
                         vtkInformationVector *outputVector) override;
  int RequestUpdateExtent(vtkInformation *request, vtkInformationVector **inputVector,
                          vtkInformationVector *outputVector) override;
  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

private:
  int ArrayComponent = 0;
  double Threshold = vtkIsoslabThresholdRule::NotGiven;
  int AutomaticThreshold = vtkIsoslabThresholdRule::UNLESS_GIVEN;
  int Pore = DEFAULT_PHASE;
  int Connectivity = 6;
  bool ComputeDistances = true;
  bool GenerateLabels = false;
  bool ByLabel = false;
  bool ComputePoreSizes = false;
  int Inlet = DEFAULT_INLET;
  double RadiusStep = 1;
  double SurfaceTension = 0.485;
  double ContactAngle = 140;
  std::string Unit;
  bool GenerateThickness = false;

  struct Internals;
  std::unique_ptr<Internals> State;
};

#endif
