set(ISOSLAB_MPI AUTO CACHE STRING "Let MPI ranks share the command's work: AUTO, ON or OFF")

find_package(json-c CONFIG REQUIRED)

add_executable(isoslab_command
  contour.c contour_flags.c contour_worker.c devices.c flags.c indices.c info.c
  inputs.c json_output.c main.c manifest.c outputs.c picture_flags.c preparation.c queue.c
  replacing.c resources.c schedule.c sharing.c simplify.c step_reader.c terminal.c)
isoslab_target_defaults(isoslab_command)
add_dependencies(isoslab_command isoslab-try-driver)
target_link_libraries(isoslab_command PRIVATE Isoslab::IO isoslab_base json-c::json-c)

if(ISOSLAB_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS C)
elseif(ISOSLAB_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()
if(ISOSLAB_MPI AND MPI_C_FOUND)
  target_sources(isoslab_command PRIVATE ranks_mpi.c ranks_watch.c)
  target_link_libraries(isoslab_command PRIVATE MPI::MPI_C)
  set_target_properties(isoslab_command PROPERTIES ISOSLAB_LAUNCHER "${MPIEXEC_EXECUTABLE}")
else()
  message(STATUS "Isoslab: the command is built without MPI")
  target_sources(isoslab_command PRIVATE ranks_alone.c)
endif()

add_subdirectory(depth)
add_subdirectory(distance)
add_subdirectory(flow)
add_subdirectory(measure)
add_subdirectory(paraview_plugin)
add_subdirectory(prepare)
target_include_directories(isoslab_command PRIVATE .)

file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(isoslab_command PROPERTIES OUTPUT_NAME isoslab
  INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS isoslab_command)
