# For CMAKE_PROJECT_INCLUDE. No other stage shares objects with the one for the newest VTK, and
# most of their compile time goes into VTK's headers and into optimising code that only translates.
function(compile_filters_quickly)
  foreach(target vtkIsoslabFilters PyvtkIsoslabFiltersPython)
    target_precompile_headers(${target} PRIVATE
      <vtkCellData.h> <vtkContourFilter.h> <vtkImageData.h> <vtkInformation.h>
      <vtkInformationVector.h> <vtkPointData.h> <vtkUnstructuredGrid.h>)
    # ccache would only preprocess each source once more.
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  endforeach()
  foreach(module Filters Rendering)
    target_compile_options(vtkIsoslab${module} PRIVATE -O0)
    target_compile_options(PyvtkIsoslab${module}Python PRIVATE -O0)
  endforeach()
endfunction()
cmake_language(DEFER CALL compile_filters_quickly)
