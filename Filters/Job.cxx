#include "Job.h"

#include "Failure.h"
#include "Settings.h"

#include <utility>

namespace isoslab_vtk {
namespace {

[[noreturn]] void FailOverHalfBudget(uint64_t neededBytes) {
  Fail("HostMemoryBudget is too small to take this input in slabs: it needs at least ",
       (2 * neededBytes + MiB - 1) / MiB, " MiB.");
}

} // namespace

Job::Job(isoslab_context *context, vtkIsoslabContourAlgorithm &algorithm)
    : Context(context), Options(ContourOptions(algorithm)),
      Isovalues(Options.isovalues, Options.isovalues + Options.isovalue_count) {
  this->Options.isovalues = this->Isovalues.data();
  Configure(context, algorithm);
}

Job::~Job() {
  if (this->Stream) {
    isoslab_contour_end(this->Stream, nullptr);
  }
}

Mesh Job::Contour(const isoslab_volume &volume) {
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour(this->Context, &volume, &this->Options, &mesh);
  return this->Finish(status, mesh);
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
  this->CheckStatus(
      isoslab_contour_begin(this->Context, &this->Options, firstLayer, layerCount, &this->Stream));
}

void Job::Add(const isoslab_volume &part, int64_t layerCount) {
  this->CheckStatus(isoslab_contour_add(this->Stream, &part, layerCount));
}

Mesh Job::End() {
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour_end(std::exchange(this->Stream, nullptr), &mesh);
  return this->Finish(status, mesh);
}

void Job::CheckStatus(isoslab_status status) const {
  if (status == ISOSLAB_ERROR_BUDGET && this->BudgetIsShared) {
    // The core's own message would give the figure for its half.
    if (const uint64_t needed = isoslab_last_report(this->Context)->needed_host_bytes) {
      FailOverHalfBudget(needed);
    }
  }
  Check(this->Context, status);
}

Mesh Job::Finish(isoslab_status status, isoslab_mesh *mesh) {
  Mesh owner(mesh);
  this->CheckStatus(status);
  this->Done = true;
  return owner;
}

} // namespace isoslab_vtk
