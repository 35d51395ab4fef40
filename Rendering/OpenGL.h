// OpenGL's functions, from the loader that this version of VTK uses.
#ifndef isoslab_vtk_OpenGL_h
#define isoslab_vtk_OpenGL_h

#if __has_include(<vtk_glad.h>)
#include <vtk_glad.h>
#else
#include <vtk_glew.h>
#endif

#endif
