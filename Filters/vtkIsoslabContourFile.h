/**
 * @class   vtkIsoslabContourFile
 * @brief   contours a volume on disk without ever holding it in memory
 *
 * It gives the mesh that vtkIsoslabVolumeReader followed by vtkIsoslabContour would give. Slices go
 * from the file through the device within HostMemoryBudget, so only the mesh has to fit in memory.
 * Each piece of a parallel pipeline reads and contours its own range of slices. With
 * components, labels or any preparation but a crop, the first piece is the whole surface instead.
 *
 * @sa vtkIsoslabContourAlgorithm vtkIsoslabVolumeReader
 */
#ifndef vtkIsoslabContourFile_h
#define vtkIsoslabContourFile_h

#include "vtkIsoslabContourAlgorithm.h"
#include "vtkIsoslabPrepare.h"
#include "vtkIsoslabVolumeReader.h"

#include <vtkSmartPointer.h>

#include <memory>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabContourFile : public vtkIsoslabContourAlgorithm {
public:
  static vtkIsoslabContourFile *New();
  vtkTypeMacro(vtkIsoslabContourFile, vtkIsoslabContourAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;
  vtkMTimeType GetMTime() override;

  ///@{
  /// The reader whose properties say what to read. It is never updated itself, and never null:
  /// setting null gives a new one.
  void SetReader(vtkIsoslabVolumeReader *reader);
  vtkIsoslabVolumeReader *GetReader() { return this->Reader; }
  ///@}

  ///@{
  /// The filter whose steps the samples go through first, on this algorithm's device and within its
  /// budgets. Like the reader, it is never updated itself and never null.
  void SetPreparation(vtkIsoslabPrepare *preparation);
  vtkIsoslabPrepare *GetPreparation() { return this->Preparation; }
  ///@}

  ///@{
  /// Short for the reader's methods.
  void SetFileName(const char *name) { this->Reader->SetFileName(name); }
  const char *GetFileName() { return this->Reader->GetFileName(); }
  static int CanReadFile(const char *name) { return vtkIsoslabVolumeReader::CanReadFile(name); }
  ///@}

  ///@{
  /// As in the reader.
  int *GetFileDimensions() VTK_SIZEHINT(3);
  double *GetFileSpacing() VTK_SIZEHINT(3);
  bool GetFileMayBeRaw();
  ///@}

  /// What the file's samples can hold if they have 8 or 16 bits, and else 0 and 0.
  double *GetSampleLimits() VTK_SIZEHINT(2);

  vtkIsoslabContourFile(const vtkIsoslabContourFile &) = delete;
  void operator=(const vtkIsoslabContourFile &) = delete;

protected:
  vtkIsoslabContourFile();
  ~vtkIsoslabContourFile() override;

  int RequestInformation(vtkInformation *request, vtkInformationVector **inputVector,
                         vtkInformationVector *outputVector) override;
  void Contour(isoslab_vtk::ContourRun &run, vtkInformationVector **inputVector,
               vtkInformation *outInfo) override;

private:
  vtkSmartPointer<vtkIsoslabVolumeReader> Reader;
  vtkSmartPointer<vtkIsoslabPrepare> Preparation;
  std::unique_ptr<isoslab_vtk::VolumeFile> File;
};

#endif
