#include "output/Tables.h"

#include "common/Arrays.h"

#include <vtkTable.h>

#include <cstring>
#include <memory>
#include <new>

namespace isoslab_vtk {

void FillTable(isoslab_table *made, vtkTable *table) {
  const std::unique_ptr<isoslab_table, void (*)(isoslab_table *)> owned(made,
                                                                        isoslab_table_destroy);
  if (!made) {
    throw std::bad_alloc();
  }
  for (size_t i = 0; i < made->column_count; ++i) {
    const isoslab_column &column = made->columns[i];
    const auto array =
        NamedArray(column.name, VTKType(column.type), static_cast<vtkIdType>(column.row_count));
    std::memcpy(array->GetVoidPointer(0), column.values,
                column.row_count * isoslab_type_size(column.type));
    table->AddColumn(array);
  }
}

} // namespace isoslab_vtk
