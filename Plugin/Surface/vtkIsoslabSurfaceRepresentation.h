/**
 * @class   vtkIsoslabSurfaceRepresentation
 * @brief   ParaView's Surface, drawn by vtkIsoslabMapper and without a pass over the mesh
 *
 * It always shows full detail.
 */
#ifndef vtkIsoslabSurfaceRepresentation_h
#define vtkIsoslabSurfaceRepresentation_h

#include "vtkIsoslabSurfaceModule.h"

#include <vtkGeometryRepresentationWithFaces.h>

class vtkIsoslabMapper;

class VTKISOSLABSURFACE_EXPORT vtkIsoslabSurfaceRepresentation
    : public vtkGeometryRepresentationWithFaces {
public:
  static vtkIsoslabSurfaceRepresentation *New();
  vtkTypeMacro(vtkIsoslabSurfaceRepresentation, vtkGeometryRepresentationWithFaces);

  int ProcessViewRequest(vtkInformationRequestKey *request, vtkInformation *inInfo,
                         vtkInformation *outInfo) override;
  void SetSuppressLOD(bool) override {}

  /// See vtkIsoslabMapper::GetDrawnBy().
  const char *GetDrawnBy();

  vtkIsoslabSurfaceRepresentation(const vtkIsoslabSurfaceRepresentation &) = delete;
  void operator=(const vtkIsoslabSurfaceRepresentation &) = delete;

protected:
  vtkIsoslabSurfaceRepresentation();
  ~vtkIsoslabSurfaceRepresentation() override;

  int RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                  vtkInformationVector *outputVector) override;

private:
  vtkIsoslabMapper *GetIsoslabMapper();
  void UpdateBounds();
};

#endif
