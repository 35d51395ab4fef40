/**
 * @class   vtkIsoslabVolumeReader
 * @brief   reads any part of a slice stack or volume file, however large the whole
 *
 * It reads stacks of pictures, DICOM series, and the volume files that docs/formats.md
 * lists. Only the requested extent is read, so vtkIsoslabContour can take the volume in
 * slabs and each MPI rank reads only its piece. A request that exceeds free memory is refused.
 *
 * The field data's IsoslabUnit and IsoslabSpace hold the unit of length and the name of the space,
 * where they are known. A file that has changed since the last read is opened afresh, and one that
 * changes during a read is an error.
 *
 * A failure is reported once, when data is requested. It leaves the output empty and sets
 * GetErrorCode().
 *
 * @sa vtkIsoslabContourFile
 */
#ifndef vtkIsoslabVolumeReader_h
#define vtkIsoslabVolumeReader_h

#include "vtkIsoslabFiltersModule.h"

#include <vtkImageAlgorithm.h>

#include <memory>
#include <string>
#include <vector>

namespace isoslab_vtk {
class VolumeFile;
}

class VTKISOSLABFILTERS_EXPORT vtkIsoslabVolumeReader : public vtkImageAlgorithm {
public:
  static vtkIsoslabVolumeReader *New();
  vtkTypeMacro(vtkIsoslabVolumeReader, vtkImageAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  ///@{
  /// A name is a volume file, a folder of slices, a glob, or any one slice of a stack. Several
  /// names are the slices of one stack if they are 2D pictures, and time steps otherwise.
  void SetFileName(const char *name);
  void AddFileName(const char *name);
  void RemoveAllFileNames();
  int GetNumberOfFileNames();
  const char *GetFileName(int index = 0);
  ///@}

  /// Whether the name and the first bytes are those of a known format.
  static int CanReadFile(const char *name);

  ///@{
  /// Whether a single 2D picture stands for the stack that it is part of. On by default.
  vtkSetMacro(ReadAsStack, bool);
  vtkGetMacro(ReadAsStack, bool);
  vtkBooleanMacro(ReadAsStack, bool);
  ///@}

  ///@{
  /// The DICOM series, Zarr level or array to read. Not needed if there is only one volume.
  vtkSetStringMacro(DatasetName);
  vtkGetStringMacro(DatasetName);
  ///@}

  ///@{
  /// Replaces the file's spacing, unless it is all zeros (default).
  vtkSetVector3Macro(Spacing, double);
  vtkGetVector3Macro(Spacing, double);
  ///@}

  ///@{
  /// Replaces the file's origin, unless it is all zeros (default) and IgnoreFileOrigin is off.
  vtkSetVector3Macro(Origin, double);
  vtkGetVector3Macro(Origin, double);
  vtkSetMacro(IgnoreFileOrigin, bool);
  vtkGetMacro(IgnoreFileOrigin, bool);
  vtkBooleanMacro(IgnoreFileOrigin, bool);
  ///@}

  ///@{
  /// The first and last sample to read along x, y and z. A negative last one (default) is the end.
  vtkSetVector6Macro(VOI, int);
  vtkGetVector6Macro(VOI, int);
  ///@}

  ///@{
  /// Reads every nth sample of the VOI. Samples keep their places in space. 1 by default.
  vtkSetVector3Macro(SampleRate, int);
  vtkGetVector3Macro(SampleRate, int);
  ///@}

  ///@{
  /// Unless the dimensions are all zeros (default), files are headerless samples of that layout. A
  /// z length of 1 describes each file of a stack; one of 0 is worked out from the file's size.
  vtkSetVector3Macro(RawDimensions, int);
  vtkGetVector3Macro(RawDimensions, int);
  vtkSetMacro(RawScalarType, int);
  vtkGetMacro(RawScalarType, int);
  vtkSetMacro(RawBigEndian, bool);
  vtkGetMacro(RawBigEndian, bool);
  vtkBooleanMacro(RawBigEndian, bool);
  vtkSetClampMacro(RawHeaderSize, vtkTypeInt64, 0, VTK_TYPE_INT64_MAX);
  vtkGetMacro(RawHeaderSize, vtkTypeInt64);
  ///@}

  ///@{
  /// The channel to read, from 0. If it is negative (default), a file that has several is an error.
  vtkSetMacro(Channel, int);
  vtkGetMacro(Channel, int);
  ///@}

  ///@{
  /// Replaces the file's unit of length, and scales nothing.
  vtkSetStringMacro(Unit);
  vtkGetStringMacro(Unit);
  ///@}

  ///@{
  /// What UpdateInformation() has found of the whole file, for panels. The numbers are 0 if it
  /// could not be opened, and the spacing also if the reader's Spacing replaces it.
  int *GetFileDimensions() VTK_SIZEHINT(3);
  double *GetFileSpacing() VTK_SIZEHINT(3);
  bool GetFileMayBeRaw();
  ///@}

  vtkIsoslabVolumeReader(const vtkIsoslabVolumeReader &) = delete;
  void operator=(const vtkIsoslabVolumeReader &) = delete;

protected:
  vtkIsoslabVolumeReader();
  ~vtkIsoslabVolumeReader() override;

  int RequestInformation(vtkInformation *request, vtkInformationVector **inputVector,
                         vtkInformationVector *outputVector) override;
  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

private:
  void Reopen();
  void Read(vtkInformation *outInfo, vtkImageData *output);

  std::vector<std::string> FileNames;
  bool ReadAsStack = true;
  char *DatasetName = nullptr;
  double Spacing[3] = {0, 0, 0};
  double Origin[3] = {0, 0, 0};
  bool IgnoreFileOrigin = false;
  int VOI[6] = {0, -1, 0, -1, 0, -1};
  int SampleRate[3] = {1, 1, 1};
  int RawDimensions[3] = {0, 0, 0};
  int RawScalarType = VTK_UNSIGNED_CHAR;
  bool RawBigEndian = false;
  vtkTypeInt64 RawHeaderSize = 0;

  std::unique_ptr<isoslab_vtk::VolumeFile> File;
  int Channel = -1;
  char *Unit = nullptr;
};

#endif
