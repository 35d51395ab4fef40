#include "tables/table.h"

#include "common/growing_array.h"

#include <stdio.h>
#include <stdlib.h>

enum { VALUE_SIZE = 8 };

static isoslab_column *column_named(isoslab_table *table, const char *name, isoslab_type type) {
  for (size_t i = 0; i < table->column_count; ++i)
    if (strcmp(table->columns[i].name, name) == 0)
      return &table->columns[i];
  isoslab_column *columns = array_with_room(table->columns, table->column_count, sizeof *columns);
  if (!columns)
    return NULL;
  table->columns = columns;
  isoslab_column *column = &columns[table->column_count++];
  *column = (isoslab_column){.type = type};
  snprintf(column->name, sizeof column->name, "%s", name);
  return column;
}

static void add(table_draft *draft, const char *name, isoslab_type type, const void *value) {
  isoslab_column *column = column_named(&draft->table, name, type);
  char *values = column ? array_with_room(column->values, column->row_count, VALUE_SIZE) : NULL;
  if (!values) {
    draft->is_out_of_memory = true;
    return;
  }
  column->values = values;
  memcpy(values + VALUE_SIZE * column->row_count++, value, VALUE_SIZE);
}

void table_add_number(table_draft *draft, const char *name, double value) {
  add(draft, name, ISOSLAB_FLOAT64, &value);
}

void table_add_whole(table_draft *draft, const char *name, int64_t value) {
  add(draft, name, ISOSLAB_INT64, &value);
}

void table_add_count(table_draft *draft, const char *name, uint64_t value) {
  table_add_whole(draft, name, (int64_t)value);
}

void table_add_axes(table_draft *draft, const char *name, const double values[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    char full_name[sizeof draft->table.columns->name];
    snprintf(full_name, sizeof full_name, "%s_%c", name, 'x' + axis);
    table_add_number(draft, full_name, values[axis]);
  }
}

static void free_columns(isoslab_table *table) {
  for (size_t i = 0; i < table->column_count; ++i)
    free(table->columns[i].values);
  free(table->columns);
}

isoslab_table *table_finish(table_draft *draft) {
  isoslab_table *table = draft->is_out_of_memory ? NULL : malloc(sizeof *table);
  if (table)
    *table = draft->table;
  else
    free_columns(&draft->table);
  return table;
}

void isoslab_table_destroy(isoslab_table *table) {
  if (table)
    free_columns(table);
  free(table);
}
