# Entered by vtk_module_build(); see CMake/IsoslabVTK.cmake.
vtk_module_add_module(Isoslab::Surface CLASSES vtkIsoslabSurfaceRepresentation)
isoslab_vtk_module_defaults(Isoslab::Surface)
