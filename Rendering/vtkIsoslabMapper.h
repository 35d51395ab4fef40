/**
 * @class   vtkIsoslabMapper
 * @brief   draws large triangle meshes with compute kernels, in the look of VTK's own mapper
 *
 * It takes the place of vtkPolyDataMapper or vtkCompositePolyDataMapper. Opaque triangles become
 * images of depth, normals and values on one of Isoslab's devices. OpenGL then lights and colours
 * those as VTK would, and combines them with the other actors. A contour that is still on its GPU
 * is not uploaded again. Outlines are not multisampled: vtkRenderer::UseFXAAOn() smooths them.
 *
 * All else goes through OpenGL: translucency, edges, PBR, textures, clipping planes, render passes
 * such as shadows, selections, and cells other than triangles. If a device fails, there is one
 * error, and OpenGL draws until the input or the mapper changes.
 *
 * With Device at "auto" and DeviceMemoryBudget at 0, those of the nearest Isoslab contour upstream
 * hold. The bounds are those of the points, including any that no cell uses.
 *
 * @sa vtkIsoslabContour
 */
#ifndef vtkIsoslabMapper_h
#define vtkIsoslabMapper_h

#include "vtkIsoslabDevice.h"
#include "vtkIsoslabRenderingModule.h"

#include <vtkVersionMacros.h>

#include <memory>

#if VTK_MAJOR_VERSION == 9 && VTK_MINOR_VERSION < 3
#include <vtkCompositePolyDataMapper2.h>

class VTKISOSLABRENDERING_EXPORT vtkIsoslabMapper : public vtkCompositePolyDataMapper2 {
public:
  vtkTypeMacro(vtkIsoslabMapper, vtkCompositePolyDataMapper2);
#else
#include <vtkCompositePolyDataMapper.h>

class VTKISOSLABRENDERING_EXPORT vtkIsoslabMapper : public vtkCompositePolyDataMapper {
public:
  vtkTypeMacro(vtkIsoslabMapper, vtkCompositePolyDataMapper);
#endif
  static vtkIsoslabMapper *New();
  void PrintSelf(ostream &os, vtkIndent indent) override;

  void Render(vtkRenderer *renderer, vtkActor *actor) override;
  void ReleaseGraphicsResources(vtkWindow *window) override;

  /// What drew the latest frame: a device such as "cuda:0", "OpenGL" for triangles that went there
  /// as they are, "vtk" for VTK's own mapper, or "" if there was nothing to draw.
  const char *GetDrawnBy();

  /// Device, DeviceMemoryBudget, HostMemoryBudget and Profiling; see vtkIsoslabDevice.h.
  vtkIsoslabDeviceMacro();

  /// Looks for a contour's device from this algorithm upwards, instead of from the mapper's input.
  void FollowDeviceOf(vtkAlgorithm *algorithm);

  /// The bounds that the mapper gives for this input. `attributes` may be null.
  static void GetVisibleBounds(vtkDataObject *data, vtkCompositeDataDisplayAttributes *attributes,
                               double bounds[6]);

  vtkIsoslabMapper(const vtkIsoslabMapper &) = delete;
  void operator=(const vtkIsoslabMapper &) = delete;

protected:
  vtkIsoslabMapper();
  ~vtkIsoslabMapper() override;

  void ComputeBounds() override;

private:
  struct State;
  std::unique_ptr<State> Own;
};

#endif
