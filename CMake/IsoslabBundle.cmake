# Run on installing into a wheel. Copies the libraries that BUILT needs into FOLDER.
#
# The copies get new names, or a GPU driver that needs the system's libxml2 would be given ours.
cmake_policy(VERSION 3.21)

file(GET_RUNTIME_DEPENDENCIES LIBRARIES "${BUILT}" RESOLVED_DEPENDENCIES_VAR needed
  # Every Linux has these.
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc\\+\\+)\\.so"
                      "^libisoslab")

function(patch file)
  execute_process(COMMAND "${PATCHELF}" ${ARGN} "${file}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(copies "")
set(renamings "")
foreach(library IN LISTS needed)
  get_filename_component(name "${library}" NAME)
  string(REGEX REPLACE "^(lib)?(.+)" "libisoslab-\\2" new_name "${name}")
  file(REAL_PATH "${library}" library)
  file(COPY_FILE "${library}" "${FOLDER}/${new_name}")
  file(CHMOD "${FOLDER}/${new_name}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  patch("${FOLDER}/${new_name}" --set-soname "${new_name}")
  list(APPEND copies "${FOLDER}/${new_name}")
  list(APPEND renamings --replace-needed "${name}" "${new_name}")
endforeach()

get_filename_component(own_name "${BUILT}" NAME)
foreach(file IN LISTS copies ITEMS "${FOLDER}/${own_name}" "${COMMAND}")
  if(renamings)
    patch("${file}" ${renamings})
  endif()
  patch("${file}" --set-rpath "$ORIGIN/../lib")
endforeach()
