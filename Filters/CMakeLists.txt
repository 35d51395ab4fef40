# Entered by vtk_module_build(); see CMake/IsoslabVTK.cmake.
vtk_module_add_module(Isoslab::Filters
  CLASSES vtkIsoslabContour vtkIsoslabContourAlgorithm vtkIsoslabContourFile vtkIsoslabVolumeReader
  SOURCES Arrays.cxx Blocks.cxx CarriedArrays.cxx CellAverage.cxx CellChecks.cxx CrossedCells.cxx
          Extent.cxx Fields.cxx Job.cxx Leaf.cxx MeshOutput.cxx MeshVersion.cxx Outcome.cxx
          Selection.cxx Settings.cxx Stamp.cxx StructuredInput.cxx UnstructuredInput.cxx
          Upstream.cxx VolumeFile.cxx VTKContour.cxx VTKOutput.cxx Winding.cxx)
get_target_property(target Isoslab::Filters ALIASED_TARGET)

# Linked as files: as targets, they would have to be part of this module's CMake package.
foreach(library Isoslab::Core Isoslab::IO)
  target_link_libraries(${target} PRIVATE $<TARGET_FILE:${library}>)
  target_include_directories(${target} PRIVATE
    $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(${target} ${library})
endforeach()

isoslab_target_defaults(${target})
set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
# VTK's wrappers cannot take definitions that depend on the language.
get_target_property(definitions ${target} COMPILE_DEFINITIONS)
list(FILTER definitions EXCLUDE REGEX "COMPILE_LANGUAGE")
set_target_properties(${target} PROPERTIES COMPILE_DEFINITIONS "${definitions}")
