// One execution of vtkIsoslabPrepare: the calls into the core, on an input in memory or in slabs.
#ifndef isoslab_vtk_PreparedInput_h
#define isoslab_vtk_PreparedInput_h

#include "Outcome.h"
#include "Preparation.h"
#include "Selection.h"
#include "Upstream.h"

#include <functional>

class vtkImageData;

namespace isoslab_vtk {

class Engine;

/// The samples of the input `whole` that the output's samples `wanted` are made from.
Extent SourceOf(isoslab_context *context, const Preparation &steps, const Extent &whole,
                const Extent &wanted);

class PreparedInput {
public:
  PreparedInput(vtkIsoslabPrepare &filter, const Engine &engine, const Upstream &upstream)
      : Filter(filter), Devices(engine), Source(upstream) {}

  /// The steps with nothing left to fit.
  Preparation Fit(const Preparation &steps);
  /// Leaves `output` alone if it fails.
  void Prepare(const Preparation &steps, const Extent &wanted, vtkImageData *output);

private:
  using Call = std::function<isoslab_status(isoslab_context *, const isoslab_volume &)>;

  Selection SelectIn(vtkDataSet *data) const;
  isoslab_volume DescribeHeld() const;
  /// Makes a call on a volume that holds `needed`, and fills the progress bar up to `progress`.
  void Run(const Preparation &steps, const Extent &needed, double progress, const Call &call);

  vtkIsoslabPrepare &Filter;
  const Engine &Devices;
  Upstream Source;
  double Progress = 0;
  Outcome Done;
};

} // namespace isoslab_vtk

#endif
