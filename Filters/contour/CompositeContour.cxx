#include "contour/CompositeContour.h"

#include "vtkIsoslabContour.h"

#include <vtkFieldData.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <future>
#include <string_view>

namespace isoslab_vtk {
namespace {

// Below this, waking a team of threads for each stage costs more than it gains, and "auto" would
// take no GPU. Such leaves get one thread each.
constexpr double SmallLeafCells = 1 << 17;

// A budget that the user has set is for one context.
bool MayRunAtOnce(vtkIsoslabContour &filter) {
  const std::string_view device = filter.GetDevice() ? filter.GetDevice() : "";
  return filter.GetHostMemoryBudget() == 0 &&
         (device.empty() || device == "auto" || device == "cpu");
}

} // namespace

std::vector<vtkDataObject *> LeavesWithArray(vtkIsoslabContour &filter, vtkDataObject *data) {
  std::vector<vtkDataObject *> leaves;
  for (const Leaf &leaf : LeavesOf(data, data)) {
    if (HasArray(filter, leaf.Data)) {
      leaves.push_back(leaf.Data);
    }
  }
  return leaves;
}

void CompositeContour::Contour(ContourRun &run, vtkIsoslabContour &filter,
                               vtkCompositeDataSet *input, const std::vector<Leaf> &leaves,
                               const CellAverages &averages, bool isPiece,
                               vtkCompositeDataSet *output) {
  std::vector<Task> tasks = this->Prepare(filter, leaves, averages, isPiece);
  if (tasks.size() > 1 && SelectsComponents(run.GetOptions())) {
    Fail("Components need a single image, since they may reach from one block into another.");
  }
  const bool atOnce = tasks.size() > 1 && MayRunAtOnce(filter);
  const auto isSmall = [atOnce](const Task &task) {
    return atOnce && task.Work->UsesCore() && task.CellCount < SmallLeafCells;
  };
  std::vector<const Task *> smallTasks;
  double total = 0;
  double done = 0;
  for (const Task &task : tasks) {
    total += task.CellCount;
    if (isSmall(task)) {
      smallTasks.push_back(&task);
      done += task.CellCount;
    }
  }
  try {
    if (!smallTasks.empty()) {
      run.SetProgressRange(0, done / total);
      this->RunAtOnce(run, smallTasks);
    }
    for (Task &task : tasks) {
      const double first = done;
      done += isSmall(task) ? 0 : task.CellCount;
      run.SetProgressRange(first / total, done / total);
      SayWhere(task, [&] {
        if (!isSmall(task)) {
          run.ProgressOrStop(0);
          task.Work->RunCore(run, run.GetContext());
        }
        if (tasks.size() == 1) {
          task.Work->NoteResidency(run);
        }
        task.Surface = vtkSmartPointer<vtkPolyData>::New();
        task.Surface->GetFieldData()->PassData(task.Data->GetFieldData());
        const RunReport report = task.Work->Finish(run, task.Surface);
        averages.CloseSeams(run, task.Data, task.Surface);
        report.AddToFieldData(task.Surface);
        run.GetRunReport().Add(report);
      });
    }
    run.RequireWithinLimit();
  } catch (...) {
    this->Leaves.clear(); // they hold the meshes that were not finished
    throw;
  }

  auto task = tasks.begin();
  ForEachLeaf(input, [&](vtkCompositeDataIterator *leaf) {
    if (task != tasks.end() && task->FlatIndex == leaf->GetCurrentFlatIndex()) {
      output->SetDataSet(leaf, task++->Surface);
    } else {
      output->SetDataSet(leaf, vtkNew<vtkPolyData>());
    }
  });
}

std::vector<CompositeContour::Task> CompositeContour::Prepare(vtkIsoslabContour &filter,
                                                              const std::vector<Leaf> &leaves,
                                                              const CellAverages &averages,
                                                              bool isPiece) {
  std::map<unsigned int, DatasetContour> previous = std::exchange(this->Leaves, {});
  std::vector<Task> tasks;
  vtkDataObject *lacking = nullptr;
  for (const Leaf &leaf : leaves) {
    if (!HasArray(filter, leaf.Data)) {
      lacking = leaf.Data;
      continue;
    }
    this->Leaves.insert(previous.extract(leaf.FlatIndex));
    const vtkIdType cellCount = leaf.Data->GetNumberOfElements(vtkDataObject::CELL);
    const Task &task = tasks.emplace_back(
        Task{leaf, &this->Leaves[leaf.FlatIndex], std::max<double>(cellCount, 1), nullptr});
    SayWhere(task, [&] {
      task.Work->Prepare(leaf.Data, averages.Select(filter, leaf.Data), ExtentOf(leaf.Data),
                         leaf.Times);
    });
  }
  if (tasks.empty() && lacking && !isPiece) {
    Select(filter, lacking); // fails, and says which array is missing
  }
  return tasks;
}

void CompositeContour::RunAtOnce(ContourRun &run, const std::vector<const Task *> &tasks) {
  const size_t threadCount = std::min<size_t>(tasks.size(), isoslab_thread_count(run.GetContext()));
  while (this->ThreadContexts.size() < threadCount) {
    isoslab_context *context = this->ThreadContexts.emplace_back(NewContext()).get();
    Check(context, isoslab_set_threads(context, 1));
  }
  for (const auto &context : this->ThreadContexts) {
    run.GetEngine().Configure(context.get());
  }
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t thread) {
    try {
      for (size_t i = next++; i < tasks.size(); i = next++) {
        if (thread == 0) {
          run.ProgressOrStop(static_cast<double>(i) / tasks.size());
        }
        SayWhere(*tasks[i],
                 [&] { tasks[i]->Work->RunCore(run, this->ThreadContexts[thread].get()); });
      }
    } catch (...) {
      next = tasks.size();
      throw;
    }
  };
  // VTK's own pool is sequential unless the user says otherwise.
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < threadCount; ++thread) {
    others.push_back(std::async(std::launch::async, work, thread));
  }
  work(0);
  for (std::future<void> &other : others) {
    other.get();
  }
}

} // namespace isoslab_vtk
