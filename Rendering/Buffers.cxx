#include "Buffers.h"

#include "OpenGL.h"
#include "common/Arrays.h"

#include <vtkFloatArray.h>
#include <vtkNew.h>

#include <algorithm>
#include <cstring>

namespace isoslab_vtk {
namespace {

constexpr GLsizeiptr PieceBytes = 4 << 20;

// Gives a buffer that VTK has made all of the array in place of what it holds.
void Replace(vtkOpenGLBufferObject *buffer, vtkDataArray *array) {
  const auto *bytes = BytesOrNull(array);
  const GLsizeiptr size = array->GetNumberOfValues() * array->GetDataTypeSize();
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->GetHandle());
  glBufferData(GL_COPY_WRITE_BUFFER, size, nullptr, GL_STATIC_DRAW);
  GLuint piece = 0;
  glGenBuffers(1, &piece);
  glBindBuffer(GL_COPY_READ_BUFFER, piece);
  for (GLsizeiptr done = 0; done < size; done += PieceBytes) {
    const GLsizeiptr count = std::min(PieceBytes, size - done);
    glBufferData(GL_COPY_READ_BUFFER, count, nullptr, GL_STREAM_DRAW);
    void *mapped = glMapBufferRange(GL_COPY_READ_BUFFER, 0, count,
                                    GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT);
    if (mapped) {
      std::memcpy(mapped, bytes + done, count);
    }
    // OpenGL may refuse a mapping, or lose its contents.
    if (mapped && glUnmapBuffer(GL_COPY_READ_BUFFER)) {
      glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, done, count);
    } else {
      glBufferSubData(GL_COPY_WRITE_BUFFER, done, count, bytes + done);
    }
  }
  glDeleteBuffers(1, &piece);
  glBindBuffer(GL_COPY_WRITE_BUFFER, 0);
}

// VTK has no method that sets this.
struct TupleCount : vtkOpenGLVertexBufferObject {
  static unsigned &Of(vtkOpenGLVertexBufferObject &buffer) {
    return buffer.*&TupleCount::NumberOfTuples;
  }
};

} // namespace

void UploadIndices(vtkOpenGLIndexBufferObject *buffer, vtkDataArray *ids) {
  buffer->Upload(BytesOrNull(ids), sizeof(int32_t), vtkOpenGLBufferObject::ElementArrayBuffer);
  Replace(buffer, ids);
}

vtkSmartPointer<vtkOpenGLVertexBufferObject> UploadVectors(vtkOpenGLVertexBufferObjectCache *cache,
                                                           vtkDataArray *array) {
  auto *floats = vtkAOSDataArrayTemplate<float>::FastDownCast(array);
  if (!floats || floats->GetNumberOfComponents() != 3 || floats->GetNumberOfTuples() == 0) {
    return nullptr;
  }
  auto buffer = vtk::TakeSmartPointer(cache->GetVBO(array, VTK_FLOAT));
  // A buffer that has been filled before may be another mapper's, and shifted. VTK sees to that
  // one.
  if (buffer->GetNumberOfTuples() == 0) {
    vtkNew<vtkFloatArray> first;
    first->SetNumberOfComponents(3);
    first->InsertNextTypedTuple(floats->GetPointer(0));
    buffer->UploadDataArray(first);
    Replace(buffer, array);
    TupleCount::Of(*buffer) = static_cast<unsigned>(array->GetNumberOfTuples());
  }
  return buffer;
}

} // namespace isoslab_vtk
