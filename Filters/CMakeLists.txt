# Entered by vtk_module_build(); see CMake/IsoslabVTK.cmake.
set(classes
  vtkIsoslabArrayHandle
  vtkIsoslabContour
  vtkIsoslabContourFile
  vtkIsoslabContourOverride
  vtkIsoslabDevice
  vtkIsoslabDistance
  vtkIsoslabMeasure
  vtkIsoslabPrepare
  vtkIsoslabSlice
  vtkIsoslabVolumeReader
  vtkIsoslabWireScanReader)
set(helpers
  common/Arrays.cxx
  common/Extent.cxx
  common/Ranks.cxx
  common/Settings.cxx
  contour/CellAverages.cxx
  contour/CompositeContour.cxx
  contour/ContourRun.cxx
  contour/DatasetContour.cxx
  contour/Leaves.cxx
  contour/SliceLevels.cxx
  contour/StreamedContour.cxx
  contour/Threshold.cxx
  contour/VTKContour.cxx
  fallback/CrossedCells.cxx
  fallback/Planes.cxx
  fallback/Seam.cxx
  fallback/VTKOutput.cxx
  fallback/Winding.cxx
  finish/FinishSurfaces.cxx
  finish/JoinedSurface.cxx
  input/CarriedArrays.cxx
  input/CellAverage.cxx
  input/CellChecks.cxx
  input/ChangeTimes.cxx
  input/GridCells.cxx
  input/InputArrays.cxx
  input/MeshVersion.cxx
  input/Preparation.cxx
  input/Selection.cxx
  input/SharedHandle.cxx
  input/SplitInput.cxx
  input/StructuredInput.cxx
  input/UnstructuredInput.cxx
  input/VolumeFile.cxx
  output/ImageOutput.cxx
  output/MeshOutput.cxx
  output/Ranges.cxx
  output/RunReport.cxx
  output/Tables.cxx
  override/KeptFilters.cxx
  override/StandIn.cxx
  streaming/PreparedInput.cxx
  streaming/StreamedImage.cxx
  streaming/Upstream.cxx
  streaming/WholeScan.cxx)
foreach(header DeclaredFlowOptions DeclaredOptions vtkIsoslabContourAlgorithm vtkIsoslabFlow
               vtkIsoslabSimplify)
  configure_file("${ISOSLAB_GENERATED_DIR}/${header}.h" . COPYONLY)
endforeach()
vtk_module_add_module(Isoslab::Filters CLASSES ${classes}
  HEADERS vtkIsoslabThresholdRule.h "${CMAKE_CURRENT_BINARY_DIR}/vtkIsoslabContourAlgorithm.h"
          "${CMAKE_CURRENT_BINARY_DIR}/vtkIsoslabFlow.h"
          "${CMAKE_CURRENT_BINARY_DIR}/vtkIsoslabSimplify.h"
  SOURCES vtkIsoslabContourAlgorithm.cxx vtkIsoslabFlow.cxx vtkIsoslabSimplify.cxx ${helpers})
isoslab_vtk_module_defaults(Isoslab::Filters Isoslab::Core Isoslab::IO)
