// Copies the library's tables into VTK's.
#ifndef isoslab_vtk_Tables_h
#define isoslab_vtk_Tables_h

#include <isoslab_table.h>

class vtkTable;

namespace isoslab_vtk {

/// Takes what an isoslab_tabulate_...() function has returned, and destroys it.
void FillTable(isoslab_table *made, vtkTable *table);

} // namespace isoslab_vtk

#endif
