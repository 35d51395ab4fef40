# Entered by vtk_module_build(); see CMake/IsoslabVTK.cmake.
vtk_module_add_module(Isoslab::Rendering CLASSES vtkIsoslabMapper
  SOURCES Buffers.cxx Coloring.cxx DrawnMesh.cxx ImageShader.cxx KernelDrawing.cxx Leaves.cxx
          TriangleMapper.cxx ../Filters/common/Arrays.cxx)
isoslab_vtk_module_defaults(Isoslab::Rendering Isoslab::Core)
