/**
 * @class   vtkIsoslabMeasure
 * @brief   measures the porosity, surface and connectivity of a scan, on a GPU or on all cores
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

class vtkImageData;

class VTKISOSLABFILTERS_EXPORT vtkIsoslabMeasure : public vtkTableAlgorithm {
public:
  static vtkIsoslabMeasure *New();
  vtkTypeMacro(vtkIsoslabMeasure, vtkTableAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  /// All but LABELS are tables.
  enum OutputPorts {
    SUMMARY = 0,       ///< one row, with a column for each number
    SLICES = 1,        ///< the porosity of each slice along z
    SIZES = 2,         ///< the components by size, in classes that double
    HISTOGRAM = 3,     ///< at most 256 bins
    LABELS = 4,        ///< an image, which is empty without GenerateLabels
    WALL_DISTANCES = 5 ///< the pore voxels by their distance to the solid
  };
  vtkImageData *GetLabelOutput();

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

  struct Internals;
  std::unique_ptr<Internals> State;
};

#endif
