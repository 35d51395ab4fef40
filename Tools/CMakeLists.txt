add_subdirectory(command)
add_subdirectory(python)
