#include "input/MeshVersion.h"

#include "common/Threads.h"

#include <vtkDataArray.h>

#include <algorithm>
#include <string_view>

namespace isoslab_vtk {
namespace {

constexpr size_t ChunkBytes = size_t{1} << 20;
// A checksum in advance would slow the first update of a larger mesh, which may never need one.
// Such a mesh is uploaded once more instead, when its dataset is first marked.
constexpr size_t MostBytesInAdvance = 256 * ChunkBytes;

std::string_view BytesOf(vtkDataArray *array) {
  if (!array) {
    return {};
  }
  return {static_cast<const char *>(array->GetVoidPointer(0)),
          static_cast<size_t>(array->GetNumberOfValues()) * array->GetDataTypeSize()};
}

} // namespace

bool MeshVersion::Update(const std::vector<vtkDataArray *> &arrays, const Time &structureTime) {
  decltype(this->Arrays) marks;
  for (vtkDataArray *array : arrays) {
    marks.emplace_back(array, array ? array->GetMTime() : 0);
  }
  const bool sameArrays = std::exchange(this->Arrays, marks) == marks;
  const bool sameTime = std::exchange(this->StructureTime, structureTime) == structureTime;
  if (sameArrays && sameTime) {
    return false;
  }
  const Checksums previous = std::exchange(this->Known, {});
  const isoslab_handle previousHandle = std::exchange(this->Handle, isoslab_new_handle());
  if (sameArrays && this->IsResident) {
    this->Known = this->TakeChecksums();
  }
  if (previous.empty() || previous != this->Known) {
    return true;
  }
  this->Handle = previousHandle;
  return false;
}

void MeshVersion::NoteUpload(int threadCount) {
  this->IsResident = true;
  this->ThreadCount = threadCount;
  size_t bytes = 0;
  for (const auto &mark : this->Arrays) {
    bytes += BytesOf(mark.first).size();
  }
  if (this->Known.empty() && bytes <= MostBytesInAdvance) {
    this->Known = this->TakeChecksums();
  }
}

MeshVersion::Checksums MeshVersion::TakeChecksums() const {
  std::vector<std::string_view> chunks;
  for (const auto &mark : this->Arrays) {
    const std::string_view bytes = BytesOf(mark.first);
    for (size_t first = 0; first < bytes.size(); first += ChunkBytes) {
      chunks.push_back(bytes.substr(first, ChunkBytes));
    }
  }
  Checksums sums(chunks.size());
  const size_t threadCount = std::min<size_t>(this->ThreadCount, 1 + chunks.size() / 8);
  RunOnThreads(threadCount, [&](size_t thread) {
    for (size_t i = thread; i < chunks.size(); i += threadCount) {
      sums[i] = std::hash<std::string_view>()(chunks[i]);
    }
  });
  return sums;
}

} // namespace isoslab_vtk
