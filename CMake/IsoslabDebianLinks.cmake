# Run by CPack on the staged files. Adds the links through which Debian's programs find them.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

function(link_to target folder)
  get_filename_component(name "${target}" NAME)
  file(MAKE_DIRECTORY "${prefix}/${folder}")
  file(RELATIVE_PATH relative "${prefix}/${folder}" "${prefix}/${target}")
  if(NOT EXISTS "${prefix}/${folder}/${name}")
    file(CREATE_LINK "${relative}" "${prefix}/${folder}/${name}" SYMBOLIC)
  endif()
endfunction()

if(CPACK_ISOSLAB_PLUGIN_DIR)
  # ParaView's programs load what is in plugins/ beside them. Of their own folder in lib/, they know
  # only the plugins that a file of ParaView's package lists.
  link_to("${CPACK_ISOSLAB_PLUGIN_DIR}/Isoslab.so" bin/plugins)
endif()
if(CPACK_ISOSLAB_VTK_PYTHON_DIR)
  link_to("${CPACK_ISOSLAB_VTK_PYTHON_DIR}/isoslab_vtk" lib/python3/dist-packages)
endif()
