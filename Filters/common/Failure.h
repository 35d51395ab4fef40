// The translation code throws; each VTK entry point turns that into a single VTK error.
#ifndef isoslab_vtk_Failure_h
#define isoslab_vtk_Failure_h

#include <isoslab.h>

#include <vtkErrorCode.h>
#include <vtkObject.h>

#include <new>
#include <sstream>
#include <stdexcept>

namespace isoslab_vtk {

/// The user asked to stop, which needs no message.
struct Cancelled : std::exception {};

template <typename... Parts> [[noreturn]] void Fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

inline void Check(const isoslab_context *context, isoslab_status status) {
  if (status == ISOSLAB_CANCELLED) {
    throw Cancelled();
  }
  if (status != ISOSLAB_OK) {
    Fail(isoslab_error(context));
  }
}

/// Runs `work`, reports its failure as an error of `owner`, and returns a vtkErrorCode.
template <typename Work> unsigned long Attempt(vtkObject *owner, const Work &work) {
  try {
    work();
  } catch (const Cancelled &) {
    return vtkErrorCode::NoError;
  } catch (const std::bad_alloc &) {
    vtkErrorWithObjectMacro(owner, << "Out of memory.");
    return vtkErrorCode::UserError;
  } catch (const std::runtime_error &failure) {
    vtkErrorWithObjectMacro(owner, << failure.what());
    return vtkErrorCode::UserError;
  }
  return vtkErrorCode::NoError;
}

} // namespace isoslab_vtk

#endif
