#include "contour/ContourRun.h"

#include "common/Failure.h"
#include "common/Settings.h"
#include "vtkIsoslabContourAlgorithm.h"

#include <vtkExecutive.h>

#include <algorithm>
#include <utility>

namespace isoslab_vtk {

namespace {

// The part of the progress bar that finding an isovalue takes, or averaging a cell array.
constexpr double FirstStepShare = 0.2;

} // namespace

ContourRun::ContourRun(const Engine &engine, vtkIsoslabContourAlgorithm &algorithm)
    : Algorithm(algorithm), Devices(engine), Context(engine.GetContext()),
      Options(ContourOptions(algorithm)),
      Isovalues(Options.isovalues, Options.isovalues + Options.isovalue_count),
      Rule(ThresholdRule(algorithm.GetAutomaticIsovalue())) {
  this->Options.isovalues = this->Isovalues.data();
  // Other programs may never ask for a range, or edit the arrays without marking them as modified.
  this->Options.with_ranges = algorithm.GetExecutive()->IsA("vtkPVCompositeDataPipeline");
  if (algorithm.GetAutomaticIsovalue() && this->Options.by_label) {
    Fail("Labels have no isovalue: turn off either AutomaticIsovalue or ContourLabels.");
  }
  this->Attach(this->Context);
}

void ContourRun::Attach(isoslab_context *context) {
  this->Devices.Configure(context);
  isoslab_set_progress(
      context,
      [](void *run, double fraction) -> int {
        return static_cast<ContourRun *>(run)->Progress(fraction);
      },
      this);
}

ContourRun::~ContourRun() {
  if (this->Stream) {
    isoslab_contour_end(this->Stream, nullptr);
  }
  isoslab_set_progress(this->Context, nullptr, nullptr);
}

void ContourRun::FindIsovalue(const isoslab_parts *parts) {
  isoslab_chain chain = isoslab_chain_defaults();
  chain.threshold_rule = std::exchange(this->Rule, ISOSLAB_THRESHOLD_GIVEN);
  chain.parts = parts;
  if (!parts) {
    return;
  }
  ChainResult result;
  this->RunFirst([&] { this->CheckStatus(this->Context, RunChain(this->Context, chain, result)); });
  this->SetIsovalues({result->threshold});
  this->Total.Warning = isoslab_warning(this->Context);
}

void ContourRun::RunFirst(const std::function<void()> &work) {
  this->SetProgressRange(0, FirstStepShare);
  work();
  this->FirstStepsProgress = this->ShownProgress;
  this->SetProgressRange(0, 1);
}

void ContourRun::SetIsovalues(std::vector<double> isovalues) {
  this->Rule = ISOSLAB_THRESHOLD_GIVEN;
  this->Isovalues = std::move(isovalues);
  this->Options.isovalues = this->Isovalues.data();
  this->Options.isovalue_count = this->Isovalues.size();
}

isoslab_finish_options ContourRun::PostponeFinishing(double voxel) {
  isoslab_finish_options later = isoslab_finish_defaults();
  later.smooth_steps = std::exchange(this->Options.smooth_steps, 0);
  later.smooth_limit = voxel;
  later.simplify = std::exchange(this->Options.simplify, 0) * (voxel > 0 ? voxel : 1);
  later.target_triangles = std::exchange(this->Options.target_triangles, 0);
  later.fill_cavities = std::exchange(this->Options.fill_cavities, 0);
  later.welds = 1;
  return later;
}

void ContourRun::RequireSupportFor(bool isVolume, bool isImage) const {
  if (!isImage && NeedsWholeImage(this->Options)) {
    Fail("Components and labels need a 3D image.");
  }
  if (!isVolume && this->Options.cap != ISOSLAB_CAP_NONE) {
    Fail("CapBoundaries needs a 3D image, rectilinear grid or curvilinear grid.");
  }
  if (!isVolume && this->Options.with_patches) {
    Fail("Patches need a 3D image, rectilinear grid or curvilinear grid.");
  }
}

isoslab_contour_options ContourRun::OptionsOfNextCall() const {
  isoslab_contour_options options = this->Options;
  options.mesh_handle = isoslab_new_handle();
  if (const uint64_t limit = options.maximum_triangles) {
    // The call gets what is left of the limit, but never 0, which would be no limit.
    options.maximum_triangles = limit - std::min<uint64_t>(this->TriangleCount, limit - 1);
  }
  return options;
}

ChainResult ContourRun::Contour(isoslab_context *context, isoslab_chain chain, RunReport &report) {
  const isoslab_contour_options options = this->OptionsOfNextCall();
  chain.contour = &options;
  chain.threshold_rule = this->Rule;
  ChainResult result;
  const isoslab_status status = RunChain(context, chain, result);
  if (chain.reader && status == ISOSLAB_ERROR_BUDGET) {
    CheckInSlabs(context, status);
  }
  this->NoteCall(context, status, report);
  if (result && this->Rule != ISOSLAB_THRESHOLD_GIVEN) {
    this->SetIsovalues({result->threshold});
  }
  return result;
}

Mesh ContourRun::Contour(isoslab_context *context, const CoreInput &input, RunReport &report) {
  if (const auto *volume = std::get_if<isoslab_volume>(&input)) {
    isoslab_chain chain = isoslab_chain_defaults();
    chain.volume = volume;
    const ChainResult result = this->Contour(context, chain, report);
    return Mesh(result ? std::exchange(result->mesh, nullptr) : nullptr);
  }
  const isoslab_contour_options options = this->OptionsOfNextCall();
  isoslab_mesh *made = nullptr;
  const isoslab_status status = isoslab_contour_unstructured(
      context, &std::get<isoslab_unstructured>(input), &options, &made);
  Mesh mesh(made);
  this->NoteCall(context, status, report);
  return mesh;
}

void ContourRun::CheckSettings() {
  if (!std::exchange(this->SettingsAreChecked, true)) {
    const auto range = this->ProgressRange;
    this->SetProgressRange(0, 0);
    RunReport unreported;
    this->Contour(this->Context, isoslab_unstructured_defaults(), unreported);
    this->ProgressRange = range;
  }
}

void ContourRun::RequireWithinLimit() const {
  if (const uint64_t limit = this->Options.maximum_triangles;
      limit && this->TriangleCount > limit) {
    Fail("The surface has ", this->TriangleCount.load(), " triangles, more than the maximum of ",
         limit, ".");
  }
}

bool ContourRun::Progress(double fraction) {
  const auto [first, last] = this->ProgressRange;
  // Never backwards, though a mixed grid passes through its range twice.
  const double ofRest = first + fraction * (last - first);
  this->ShownProgress = std::max(this->ShownProgress, this->FirstStepsProgress +
                                                          ofRest * (1 - this->FirstStepsProgress));
  return ReportProgress(this->Algorithm, this->ShownProgress);
}

void ContourRun::ProgressOrStop(double fraction) {
  if (!this->Progress(fraction)) {
    throw Cancelled();
  }
}

uint64_t ContourRun::ShareHostBudget(uint64_t neededBytes) {
  this->BudgetIsShared = true;
  return HalveHostBudget(this->Context, neededBytes);
}

void ContourRun::Begin(int64_t firstLayer, int64_t layerCount) {
  const isoslab_contour_options options = this->OptionsOfNextCall();
  this->CheckStatus(this->Context, isoslab_contour_begin(this->Context, &options, firstLayer,
                                                         layerCount, &this->Stream));
}

void ContourRun::Add(const isoslab_volume &part, int64_t layerCount) {
  this->CheckStatus(this->Context, isoslab_contour_add(this->Stream, &part, layerCount));
}

Mesh ContourRun::End() {
  isoslab_mesh *made = nullptr;
  const isoslab_status status = isoslab_contour_end(std::exchange(this->Stream, nullptr), &made);
  Mesh mesh(made);
  this->NoteCall(this->Context, status, this->Total);
  return mesh;
}

void ContourRun::CheckStatus(const isoslab_context *context, isoslab_status status) const {
  this->BudgetIsShared ? CheckInSlabs(context, status, true) : Check(context, status);
}

void ContourRun::NoteCall(const isoslab_context *context, isoslab_status status,
                          RunReport &report) {
  // A target that cannot be reached has this status too.
  const uint64_t limit = this->Options.maximum_triangles;
  const uint64_t count = this->TriangleCount + isoslab_last_report(context)->triangle_count;
  if (status != ISOSLAB_ERROR_TOO_MANY_TRIANGLES || !limit || count <= limit) {
    this->CheckStatus(context, status);
  }
  this->CountTriangles(isoslab_last_report(context)->triangle_count);
  report.Add(RunReport::OfLastCall(context));
}

} // namespace isoslab_vtk
