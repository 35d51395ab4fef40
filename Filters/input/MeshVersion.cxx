#include "input/MeshVersion.h"

#include "common/Arrays.h"

namespace isoslab_vtk {
namespace {

// A checksum in advance would slow the first update of a larger mesh, which may never need one.
// Such a mesh is uploaded once more instead, when its dataset is first marked.
constexpr size_t MostBytesInAdvance = size_t{256} << 20;

size_t SizeOf(vtkDataArray *array) {
  return array ? static_cast<size_t>(array->GetNumberOfValues()) * array->GetDataTypeSize() : 0;
}

} // namespace

bool MeshVersion::Update(const std::vector<vtkDataArray *> &arrays, const Time &structureTime) {
  decltype(this->Arrays) marks;
  std::vector<uint64_t> key{structureTime.first, structureTime.second};
  for (vtkDataArray *array : arrays) {
    marks.emplace_back(array, array ? array->GetMTime() : 0);
    key.insert(key.end(), {reinterpret_cast<uintptr_t>(array), marks.back().second});
  }
  const bool sameArrays = std::exchange(this->Arrays, marks) == marks;
  const bool sameTime = std::exchange(this->StructureTime, structureTime) == structureTime;
  if (sameArrays && sameTime) {
    return false;
  }
  const Checksums previous = std::exchange(this->Known, {});
  const SharedHandle previousHandle = std::exchange(this->Handle, HandleFor(key));
  if (sameArrays && this->Context) {
    this->Known = this->TakeChecksums();
  }
  if (previous.empty() || previous != this->Known) {
    return true;
  }
  this->Handle = previousHandle;
  return false;
}

void MeshVersion::NoteUpload(isoslab_context *context) {
  this->Context = context;
  size_t bytes = 0;
  for (const auto &mark : this->Arrays) {
    bytes += SizeOf(mark.first);
  }
  if (this->Known.empty() && bytes <= MostBytesInAdvance) {
    this->Known = this->TakeChecksums();
  }
}

MeshVersion::Checksums MeshVersion::TakeChecksums() const {
  Checksums sums;
  for (const auto &[array, time] : this->Arrays) {
    sums.push_back(isoslab_checksum(this->Context, BytesOrNull(array), SizeOf(array)));
  }
  return sums;
}

} // namespace isoslab_vtk
