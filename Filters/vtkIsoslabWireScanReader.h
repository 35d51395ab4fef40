/**
 * @class   vtkIsoslabWireScanReader
 * @brief   reads a Laue wire scan and resolves it into one image for each depth
 *
 * The first output is an image with the float array Intensity. Its x and y are unbinned detector
 * pixels, and its z is the depth in micrometres. The second is a table with the columns Depth and
 * Intensity, the sum over the pixels.
 *
 * The scan streams through the device, so only the image has to fit in memory. Under MPI, the first
 * rank has all of it. A failure is reported once, when data is requested. It leaves both outputs
 * empty and sets GetErrorCode(). docs/wire-scans.md describes the files and the method.
 *
 * @sa vtkIsoslabDevice.h
 */
#ifndef vtkIsoslabWireScanReader_h
#define vtkIsoslabWireScanReader_h

#include "vtkIsoslabDevice.h"
#include "vtkIsoslabFiltersModule.h"

#include <vtkImageAlgorithm.h>

class vtkTable;

class VTKISOSLABFILTERS_EXPORT vtkIsoslabWireScanReader : public vtkImageAlgorithm {
public:
  static vtkIsoslabWireScanReader *New();
  vtkTypeMacro(vtkIsoslabWireScanReader, vtkImageAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  ///@{
  /// The scan's HDF5 file, its geoN XML file, and the number of the detector in that (0).
  vtkSetStringMacro(FileName);
  vtkGetStringMacro(FileName);
  vtkSetStringMacro(GeometryFileName);
  vtkGetStringMacro(GeometryFileName);
  vtkSetMacro(Detector, int);
  vtkGetMacro(Detector, int);
  ///@}

  /// Whether the file has a wire scan's images and wire positions. Plain volumes do not.
  static int CanReadFile(const char *name);

  ///@{
  /// The first and last depth (-100 and 100) and the step between depths (1), in micrometres.
  vtkSetVector2Macro(DepthRange, double);
  vtkGetVector2Macro(DepthRange, double);
  vtkSetMacro(DepthResolution, double);
  vtkGetMacro(DepthResolution, double);
  ///@}

  enum Edges { LEADING = 0, TRAILING = 1, BOTH = 2 };

  ///@{
  /// Which edge of the wire is used; LEADING by default.
  vtkSetClampMacro(Edge, int, LEADING, BOTH);
  vtkGetMacro(Edge, int);
  ///@}

  ///@{
  /// The share of the pixels that is kept, the brightest. 100 by default.
  vtkSetMacro(Percent, double);
  vtkGetMacro(Percent, double);
  ///@}

  ///@{
  /// Gives the numbers of the beamline's program instead of the corrected ones. Off by default.
  vtkSetMacro(Compatible, bool);
  vtkGetMacro(Compatible, bool);
  vtkBooleanMacro(Compatible, bool);
  ///@}

  ///@{
  /// The name of a vector of the scan by which images are divided. None by default.
  vtkSetStringMacro(MonitorName);
  vtkGetStringMacro(MonitorName);
  ///@}

  ///@{
  /// Scales each pixel by max(first value, Threshold)^-Exponent. Both are 0 by default: no scaling,
  /// and a threshold that follows from the dimmer half of the pixels.
  vtkSetMacro(Exponent, double);
  vtkGetMacro(Exponent, double);
  vtkSetMacro(Threshold, double);
  vtkGetMacro(Threshold, double);
  ///@}

  ///@{
  /// Replaces values that are far above those of the images before and after. Off by default.
  vtkSetMacro(RemoveCosmicRays, bool);
  vtkGetMacro(RemoveCosmicRays, bool);
  vtkBooleanMacro(RemoveCosmicRays, bool);
  ///@}

  /// The second output.
  vtkTable *GetProfile();

  vtkIsoslabDeviceMacro();

protected:
  vtkIsoslabWireScanReader();
  ~vtkIsoslabWireScanReader() override;

  int FillOutputPortInformation(int port, vtkInformation *info) override;
  int RequestInformation(vtkInformation *, vtkInformationVector **,
                         vtkInformationVector *outputVector) override;
  int RequestData(vtkInformation *, vtkInformationVector **,
                  vtkInformationVector *outputVector) override;

private:
  vtkIsoslabWireScanReader(const vtkIsoslabWireScanReader &) = delete;
  void operator=(const vtkIsoslabWireScanReader &) = delete;

  char *FileName = nullptr;
  char *GeometryFileName = nullptr;
  int Detector = 0;
  double DepthRange[2] = {-100, 100};
  double DepthResolution = 1;
  int Edge = LEADING;
  double Percent = 100;
  bool Compatible = false;
  char *MonitorName = nullptr;
  double Exponent = 0;
  double Threshold = 0;
  bool RemoveCosmicRays = false;
};

#endif
