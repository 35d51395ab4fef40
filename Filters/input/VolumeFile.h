// Translates a reader's properties into a slice source, with its time steps and sub-extents.
#ifndef isoslab_vtk_VolumeFile_h
#define isoslab_vtk_VolumeFile_h

#include "common/Extent.h"

#include <isoslab_source.h>

#include <exception>
#include <memory>
#include <set>
#include <string>
#include <vector>

class vtkDataObject;
class vtkInformation;
class vtkIsoslabVolumeReader;
class vtkObject;

namespace isoslab_vtk {

/// What a panel shows of a file. One that could not be opened has these values.
struct FileFacts {
  int Dimensions[3] = {0, 0, 0};
  double Spacing[3] = {0, 0, 0};   // also if the reader's replaces it
  double SampleLimits[2] = {0, 0}; // also for types of more than 16 bits
  bool MayBeRaw = true;
};

class VolumeFile {
public:
  VolumeFile();

  /// `decodingBytes` limits the memory for decoding; 0 is no limit. A failure leaves the volume
  /// empty and is thrown by GoToRequestedTime(): ParaView asks for information before the user has
  /// had a chance to describe a raw file.
  void Open(vtkIsoslabVolumeReader &reader, uint64_t decodingBytes);

  ///@{
  /// Whether a file has changed since it was opened.
  bool HasChanged() const;
  void RequireUnchanged() const;
  ///@}

  FileFacts &GetFacts() { return this->Facts; }
  /// The VOI at the sample rate.
  const isoslab_volume &GetWholeVolume() const { return this->Whole; }
  Extent GetWholeExtent() const;
  void AnnounceTimes(vtkInformation *outInfo) const;

  /// Moves to the latest step that is not after the requested time, and stamps `output` with it.
  void GoToRequestedTime(vtkInformation *outInfo, vtkDataObject *output);

  /// Selects a part of the whole extent. The result reads from this file.
  isoslab_volume Select(const Extent &extent);

  ///@{
  /// These apply to the selected part.
  void Read(int64_t firstSlice, int64_t sliceCount, void *samples);
  isoslab_reader GetReader() const;
  ///@}

  const char *GetArrayName() const;
  /// Adds IsoslabUnit and IsoslabSpace, and gives each of the file's notes once, as a warning.
  void Report(vtkObject *owner, vtkDataObject *output);

private:
  void OpenFirstStep(vtkIsoslabVolumeReader &reader, uint64_t decodingBytes);
  void NoteFacts();
  void OpenSeriesStep(size_t step);
  isoslab_volume Apply(const isoslab_selection &selection);
  void CheckStatus(isoslab_status status) const;

  std::unique_ptr<isoslab_source, void (*)(isoslab_source *)> Source;
  std::exception_ptr OpenFailure;
  std::string DatasetName, Unit; // Options points at them
  isoslab_source_options Options = isoslab_source_defaults();
  isoslab_selection VOI = isoslab_selection_defaults();
  isoslab_volume Whole = isoslab_volume_defaults();
  FileFacts Facts;
  std::vector<double> Times;
  std::string FirstName;
  std::set<std::string> ToldNotes; // since FirstName changed

  std::vector<std::string> Series; // a name for each step, if the steps are separate volumes
  size_t OpenStep = 0;
};

} // namespace isoslab_vtk

#endif
