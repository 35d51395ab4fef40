// What happened in one or more calls, for the output's field data.
#ifndef isoslab_vtk_RunReport_h
#define isoslab_vtk_RunReport_h

#include <isoslab.h>

#include <initializer_list>
#include <string>
#include <vector>

class vtkDataObject;
class vtkObject;

namespace isoslab_vtk {

/// Adds one tuple to the field data.
void AddNumbers(vtkDataObject *output, const char *name, std::initializer_list<double> numbers);
/// Adds one string to the field data, unless it is empty.
void AddText(vtkDataObject *output, const char *name, const std::string &text);

struct RunReport {
  std::vector<std::string> Devices; // each once, in the order of first use
  uint64_t SlabCount = 0;
  uint64_t PeakDeviceBytes = 0;
  uint64_t UploadedBytes = 0;
  std::string Warning; // the first
  /// The counts are 0 unless a mesh was smoothed or simplified.
  struct {
    double ErrorBound = 0;
    uint64_t PointsBefore = 0, TrianglesBefore = 0;
  } Finishing{};

  static RunReport OfLastCall(const isoslab_context *context);
  void Add(const RunReport &other);
  void AddDevice(const std::string &device);
  /// Adds nothing if no device did any work.
  void AddToFieldData(vtkDataObject *output) const;
  /// That, and the warning as one of `owner`.
  void Report(vtkObject *owner, vtkDataObject *output) const;
};

} // namespace isoslab_vtk

#endif
