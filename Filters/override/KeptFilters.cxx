#include "override/KeptFilters.h"

#include <vtkDataSet.h>

#include <algorithm>

namespace isoslab_vtk {
namespace {

// Each filter has threads and buffers of its own, and a composite dataset may have many leaves.
constexpr size_t MostFilters = 4;

} // namespace

KeptFilters::KeptFilters() {
  this->OnDelete->SetCallback(
      [](vtkObject *input, unsigned long, void *, void *) { Get().Forget(input); });
}

// The list is never destroyed, since a GPU's driver may have gone by then. Inputs may outlive this
// library, and must not call into it.
KeptFilters &KeptFilters::Get() {
  static const std::unique_ptr<KeptFilters, void (*)(KeptFilters *)> kept(
      new KeptFilters, [](KeptFilters *list) { list->OnDelete->SetCallback(nullptr); });
  return *kept;
}

KeptFilters::Filter KeptFilters::Take(vtkDataSet *input, const std::string &array) {
  const std::lock_guard lock(this->Mutex);
  auto &entries = this->Entries;
  auto entry = std::find_if(entries.begin(), entries.end(), [&](const Entry &each) {
    return each.Input == input && each.Array == array;
  });
  if (entry == entries.end()) {
    if (entries.size() < MostFilters) {
      return Filter::New();
    }
    entry = std::min_element(entries.begin(), entries.end(), [](const Entry &a, const Entry &b) {
      return a.CellCount < b.CellCount;
    });
  }
  Filter filter = entry->Contour;
  entries.erase(entry);
  return filter;
}

void KeptFilters::Keep(vtkDataSet *input, const std::string &array, Filter filter) {
  const std::lock_guard lock(this->Mutex);
  if (this->Entries.size() >= MostFilters) {
    return;
  }
  if (!input->HasObserver(vtkCommand::DeleteEvent, this->OnDelete)) {
    input->AddObserver(vtkCommand::DeleteEvent, this->OnDelete);
  }
  this->Entries.push_back({input, array, input->GetNumberOfCells(), std::move(filter)});
}

void KeptFilters::Forget(const vtkObject *input) {
  std::list<Entry> gone; // destroyed after the lock is released
  const std::lock_guard lock(this->Mutex);
  for (auto next = this->Entries.begin(); next != this->Entries.end();) {
    if (const auto entry = next++; entry->Input == input) {
      gone.splice(gone.end(), this->Entries, entry);
    }
  }
}

void KeptFilters::Clear() {
  std::list<Entry> gone;
  const std::lock_guard lock(this->Mutex);
  gone.swap(this->Entries);
}

int KeptFilters::GetCount() {
  const std::lock_guard lock(this->Mutex);
  return static_cast<int>(this->Entries.size());
}

} // namespace isoslab_vtk
