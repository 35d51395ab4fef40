// One execution of vtkIsoslabPrepare: the calls into the core, on an input in memory or in slabs.
#ifndef isoslab_vtk_PreparedInput_h
#define isoslab_vtk_PreparedInput_h

#include "input/Preparation.h"
#include "input/Selection.h"
#include "output/RunReport.h"
#include "streaming/Upstream.h"

#include <vtkImageData.h>
#include <vtkSmartPointer.h>

#include <functional>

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
  /// The steps with nothing left to fit.
  Preparation Fit(const Preparation &steps);
  /// Leaves `output` alone if it fails.
  void Prepare(const Preparation &steps, const Extent &wanted, vtkImageData *output);

private:
  using Call = std::function<isoslab_status(isoslab_context *, const isoslab_volume &)>;

  vtkImageData *GetHeld() const;
  Selection SelectIn(vtkDataSet *data) const;
  isoslab_volume DescribeHeld() const;
  /// Makes a call on a volume that holds `needed`, and fills the progress bar up to `progress`.
  void Run(const Preparation &steps, const Extent &needed, double progress, const Call &call);

  vtkIsoslabPrepare &Filter;
  const Engine &Devices;
  Upstream Source;
  vtkSmartPointer<vtkImageData> Gathered; // stands in for the input, if not null
  double Progress = 0;
  RunReport Done;
};

} // namespace isoslab_vtk

#endif
