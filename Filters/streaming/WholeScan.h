// What the filters share that run one chain on all of a scan, and split it into pores and solid. Of
// several pieces, the first takes the whole scan and the others are empty.
#ifndef isoslab_vtk_WholeScan_h
#define isoslab_vtk_WholeScan_h

#include "input/StructuredInput.h"
#include "streaming/StreamedImage.h"

#include <string>

class vtkInformationVector;

namespace isoslab_vtk {

class WholeScan {
public:
  /// For the piece that the updated output asks for.
  WholeScan(vtkInformation *request, vtkInformationVector **inputVector,
            vtkInformationVector *outputVector);

  /// For FillInputPortInformation().
  static void Accept(vtkInformation *portInfo);
  /// For RequestUpdateExtent(). A scan beyond the budget is left to be taken in slabs.
  void Request(uint64_t hostBudgetBytes) const;
  /// Whether this piece has a scan to work on. Fails for a composite input.
  bool HasWork() const;
  /// For the end of RequestData(). `images` are the ports whose outputs are images.
  void Finish(std::initializer_list<int> images) const;

  vtkDataSet *GetHeld() const { return this->Source.GetHeld(); }
  Extent GetExtent() const;
  /// Its extent and geometry, without samples.
  isoslab_volume GetPlacement() const;
  /// `chosen`, which must be a unit of length, or else the one that a reader has noted, or "".
  std::string GetUnit(const std::string &chosen) const;

  /// `input` keeps a handle from one run to the next, so that a new threshold uploads nothing.
  ChainResult Run(vtkAlgorithm &filter, isoslab_context *context, StructuredInput &input,
                  const StreamedImage::Selector &select, isoslab_chain chain) const;

private:
  Upstream Source;
  vtkInformationVector *Inputs, *Outputs;
};

/// The filter's point array. An array of bits is refused if `lacksSide`.
Selection SelectVoxels(vtkAlgorithm &filter, vtkDataSet *data, int component, bool lacksSide);
/// From the properties AutomaticThreshold and Threshold.
isoslab_threshold_rule PoreThresholdRule(int automatic, double threshold);

} // namespace isoslab_vtk

#endif
