# `cpack` in the build folder makes a Debian package of all that was built.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME isoslab)
set(CPACK_PACKAGE_CONTACT "The Isoslab developers" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "The C library, the isoslab command, the Python package, and the VTK filters and\nParaView plugin.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-pil, ocl-icd-libopencl1")
if(ISOSLAB_PLUGIN_DIR)
  # The plugin loads only in the ParaView that it was built against.
  math(EXPR next_minor "${ParaView_VERSION_MINOR} + 1")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "paraview (>= ${ParaView_VERSION_MAJOR}.${ParaView_VERSION_MINOR})"
      "paraview (<< ${ParaView_VERSION_MAJOR}.${next_minor})")
  list(JOIN CPACK_DEBIAN_PACKAGE_DEPENDS ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()

set(CPACK_ISOSLAB_PLUGIN_DIR "${ISOSLAB_PLUGIN_DIR}")
set(CPACK_ISOSLAB_VTK_PYTHON_DIR "${ISOSLAB_VTK_PYTHON_DIR}")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/IsoslabDebianLinks.cmake")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
