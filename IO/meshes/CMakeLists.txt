add_subdirectory(reading)
add_subdirectory(writing)
