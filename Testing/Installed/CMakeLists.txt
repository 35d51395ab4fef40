# Programs that were not built with a sanitizer cannot load libraries that were.
if(ISOSLAB_SANITIZE)
  return()
endif()

# These use the project as a user would: installed, moved elsewhere, and from a folder of their own.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
set(ISOSLAB_TEST_PREFIX "${prefix}" PARENT_SCOPE)
add_test(NAME Installed.Install COMMAND sh -ec
  [[rm -rf "$2"; "$0" --install "$1" --prefix "$2-before"; mv "$2-before" "$2"]]
  "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" "${prefix}")
add_test(NAME Installed.Remove COMMAND "${CMAKE_COMMAND}" -E rm -rf "${prefix}" C Cxx)
set_tests_properties(Installed.Install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(Installed.Remove PROPERTIES FIXTURES_CLEANUP installed)

function(add_example_test folder)
  add_test(NAME Installed.${folder}Example
    COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}/Examples/${folder}"
            ${folder} --build-generator "${CMAKE_GENERATOR}"
            --build-options "-DIsoslab_ROOT=${prefix}" "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
                            "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
                            "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}"
            --test-command ${ARGN})
  set_tests_properties(Installed.${folder}Example PROPERTIES FIXTURES_REQUIRED installed
    PASS_REGULAR_EXPRESSION "414 points and 824 triangles on cpu")
endfunction()

add_example_test(C paraboloid)
if(TARGET Isoslab::Filters)
  add_example_test(Cxx contour_volume "${PROJECT_SOURCE_DIR}/Data/ball.nrrd" 75.5)
endif()

isoslab_add_pytest(Installed.Tree tree_test.py "ISOSLAB_PREFIX=${prefix}"
  "ISOSLAB_LIBDIR=${CMAKE_INSTALL_LIBDIR}" "ISOSLAB_PYTHON_DIR=${ISOSLAB_PYTHON_DIR}"
  "ISOSLAB_BUILD_DIR=${PROJECT_BINARY_DIR}" "LDFLAGS=${CMAKE_EXE_LINKER_FLAGS}")
set_tests_properties(Installed.Tree PROPERTIES FIXTURES_REQUIRED installed)

if(ISOSLAB_VTK_PYTHON_DIR)
  find_program(ISOSLAB_VTK_INTERPRETER NAMES pvpython vtkpython python3 NAMES_PER_DIR
    HINTS "${VTK_PREFIX_PATH}/bin" DOC "A Python that has this build's VTK")
  add_test(NAME Installed.PythonWrapping
    COMMAND "${ISOSLAB_VTK_INTERPRETER}" "${PROJECT_SOURCE_DIR}/Testing/Filters/wrapping_test.py")
  add_test(NAME Installed.DropIn
    COMMAND "${ISOSLAB_VTK_INTERPRETER}" "${PROJECT_SOURCE_DIR}/Testing/Filters/drop_in_test.py")
  add_test(NAME Installed.PyVista
    COMMAND "${ISOSLAB_VTK_INTERPRETER}" "${CMAKE_CURRENT_SOURCE_DIR}/pyvista_test.py")
  set(python_path "${prefix}/${ISOSLAB_VTK_PYTHON_DIR}:${prefix}/${ISOSLAB_PYTHON_DIR}")
  set_tests_properties(Installed.PythonWrapping Installed.DropIn Installed.PyVista PROPERTIES
    FIXTURES_REQUIRED installed SKIP_RETURN_CODE 77 ENVIRONMENT "PYTHONPATH=${python_path}")
endif()
