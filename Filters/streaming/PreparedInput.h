// One execution of vtkIsoslabPrepare: the core's chain, on an input in memory or in slabs.
#ifndef isoslab_vtk_PreparedInput_h
#define isoslab_vtk_PreparedInput_h

#include "common/Chain.h"
#include "input/Preparation.h"
#include "input/Selection.h"
#include "streaming/Upstream.h"

#include <vtkImageData.h>
#include <vtkSmartPointer.h>

namespace isoslab_vtk {

class Engine;
class Ranks;

/// The samples of the input `whole` that the output's samples `wanted` are made from.
Extent SourceOf(isoslab_context *context, const Preparation &steps, const Extent &whole,
                const Extent &wanted);

class PreparedInput {
public:
  PreparedInput(vtkIsoslabPrepare &filter, const Engine &engine, const Upstream &upstream)
      : Filter(filter), Devices(engine), Source(upstream) {}

  /// Takes the samples `needed` from the ranks that hold them. All ranks call it together.
  void Gather(const Ranks &ranks, const Extent &needed);
  /// Returns the steps as they were fitted. Leaves `output` alone if it fails.
  Preparation Prepare(Preparation steps, const Extent &wanted, vtkImageData *output);

private:
  vtkImageData *GetHeld() const;
  Selection SelectIn(vtkDataSet *data) const;
  isoslab_volume DescribeHeld() const;
  /// Runs the chain on a volume that holds `source`, and all that a fit needs.
  ChainResult Run(const Preparation &steps, const Extent &source, isoslab_chain chain) const;

  vtkIsoslabPrepare &Filter;
  const Engine &Devices;
  Upstream Source;
  vtkSmartPointer<vtkImageData> Gathered; // stands in for the input, if not null
};

} // namespace isoslab_vtk

#endif
