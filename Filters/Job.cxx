#include "Job.h"

#include "Failure.h"
#include "Settings.h"
#include "vtkIsoslabContourAlgorithm.h"

#include <algorithm>
#include <utility>

namespace isoslab_vtk {
namespace {

[[noreturn]] void FailOverHalfBudget(uint64_t neededBytes) {
  Fail("HostMemoryBudget is too small to take this input in slabs: it needs at least ",
       (2 * neededBytes + MiB - 1) / MiB, " MiB.");
}

} // namespace

Job::Job(const Engine &engine, vtkIsoslabContourAlgorithm &algorithm)
    : Algorithm(algorithm), Devices(engine), Context(engine.GetContext()),
      Options(ContourOptions(algorithm)),
      Isovalues(Options.isovalues, Options.isovalues + Options.isovalue_count) {
  this->Options.isovalues = this->Isovalues.data();
  engine.Configure(this->Context);
  isoslab_set_progress(
      this->Context,
      [](void *job, double fraction) -> int { return static_cast<Job *>(job)->Progress(fraction); },
      this);
}

Job::~Job() {
  if (this->Stream) {
    isoslab_contour_end(this->Stream, nullptr);
  }
  isoslab_set_progress(this->Context, nullptr, nullptr);
}

Mesh Job::Contour(const isoslab_volume &volume) {
  return this->Contour(this->Context, volume, this->Total);
}

Mesh Job::Contour(isoslab_context *context, const CoreInput &input, Outcome &outcome) {
  isoslab_contour_options options = this->Options;
  if (const uint64_t limit = options.maximum_triangles) {
    // What is left of it, but never 0, which would be no limit.
    options.maximum_triangles = limit - std::min<uint64_t>(this->TriangleCount, limit - 1);
  }
  isoslab_mesh *mesh = nullptr;
  const auto *volume = std::get_if<isoslab_volume>(&input);
  const isoslab_status status =
      volume ? isoslab_contour(context, volume, &options, &mesh)
             : isoslab_contour_unstructured(context, &std::get<isoslab_unstructured>(input),
                                            &options, &mesh);
  return this->Finish(context, status, mesh, outcome);
}

void Job::CheckSettings() {
  if (!std::exchange(this->SettingsAreChecked, true)) {
    const auto range = this->ProgressRange;
    this->SetProgressRange(0, 0);
    Outcome unreported;
    this->Contour(this->Context, isoslab_unstructured_defaults(), unreported);
    this->ProgressRange = range;
  }
}

void Job::RequireWithinLimit() const {
  if (const uint64_t limit = this->Options.maximum_triangles;
      limit && this->TriangleCount > limit) {
    Fail("The surface has ", this->TriangleCount.load(), " triangles, more than the maximum of ",
         limit, ".");
  }
}

bool Job::Progress(double fraction) {
  const auto [first, last] = this->ProgressRange;
  // Never backwards, though a mixed grid passes through its range twice.
  this->ShownProgress = std::max(this->ShownProgress, first + fraction * (last - first));
  return ReportProgress(this->Algorithm, this->ShownProgress);
}

void Job::ProgressOrStop(double fraction) {
  if (!this->Progress(fraction)) {
    throw Cancelled();
  }
}

uint64_t Job::ShareHostBudget(uint64_t neededBytes) {
  const uint64_t half = isoslab_host_budget(this->Context) / 2;
  if (neededBytes > half) {
    FailOverHalfBudget(neededBytes);
  }
  isoslab_set_host_budget(this->Context, half);
  this->BudgetIsShared = true;
  return half;
}

void Job::Begin(int64_t firstLayer, int64_t layerCount) {
  this->CheckStatus(this->Context, isoslab_contour_begin(this->Context, &this->Options, firstLayer,
                                                         layerCount, &this->Stream));
}

void Job::Add(const isoslab_volume &part, int64_t layerCount) {
  this->CheckStatus(this->Context, isoslab_contour_add(this->Stream, &part, layerCount));
}

Mesh Job::End() {
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour_end(std::exchange(this->Stream, nullptr), &mesh);
  return this->Finish(this->Context, status, mesh, this->Total);
}

void Job::CheckStatus(const isoslab_context *context, isoslab_status status) const {
  if (status == ISOSLAB_ERROR_BUDGET && this->BudgetIsShared) {
    // The core's own message would give the figure for its half.
    if (const uint64_t needed = isoslab_last_report(context)->needed_host_bytes) {
      FailOverHalfBudget(needed);
    }
  }
  Check(context, status);
}

Mesh Job::Finish(const isoslab_context *context, isoslab_status status, isoslab_mesh *mesh,
                 Outcome &outcome) {
  Mesh owner(mesh);
  if (status != ISOSLAB_ERROR_TOO_MANY_TRIANGLES) {
    this->CheckStatus(context, status);
  }
  this->CountTriangles(isoslab_last_report(context)->triangle_count);
  outcome.Add(Outcome::OfLastCall(context));
  return owner;
}

} // namespace isoslab_vtk
