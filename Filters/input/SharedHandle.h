// Gives all filters that work on the same data one handle, so that a device holds that data once.
#ifndef isoslab_vtk_SharedHandle_h
#define isoslab_vtk_SharedHandle_h

#include <isoslab.h>

#include <memory>
#include <vector>

namespace isoslab_vtk {

using SharedHandle = std::shared_ptr<const isoslab_handle>;

/// Equal keys get the same handle for as long as somebody holds it. VTK never gives out a
/// modification time twice, so a key that has the times of its data cannot name other contents.
SharedHandle HandleFor(const std::vector<uint64_t> &key);

} // namespace isoslab_vtk

#endif
