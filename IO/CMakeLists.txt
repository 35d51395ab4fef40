add_library(isoslab_io SHARED)
add_library(Isoslab::IO ALIAS isoslab_io)
isoslab_target_defaults(isoslab_io)
set_target_properties(isoslab_io PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN")
target_include_directories(isoslab_io PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(isoslab_io PUBLIC Isoslab::Core PRIVATE isoslab_base)

# The other parts use the libraries that the sources have found.
include(source/sources.cmake)
add_subdirectory(field)
add_subdirectory(mesh)
add_subdirectory(sink)
add_subdirectory(wire)

isoslab_install_library(isoslab_io IO)
