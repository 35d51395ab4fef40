# Entered by vtk_module_build(); see CMake/IsoslabVTK.cmake.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" vtkIsoslab*.h)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cxx)
vtk_module_add_module(Isoslab::Filters HEADERS ${headers} SOURCES ${sources})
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
