/* Builds an isoslab_table value by value. */
#ifndef ISOSLAB_IO_TABLE_H
#define ISOSLAB_IO_TABLE_H

#include <isoslab_table.h>

#include <stdbool.h>

/* Starts as {0}. */
typedef struct table_draft {
  isoslab_table table;
  bool is_out_of_memory;
} table_draft;

/* Each appends to the column of that name, and starts it if there is none. Whole numbers stay
 * whole, so that a saved table has all their digits. */
void table_add_number(table_draft *draft, const char *name, double value);
void table_add_whole(table_draft *draft, const char *name, int64_t value);
void table_add_count(table_draft *draft, const char *name, uint64_t value);
/* To the columns NAME_x, NAME_y and NAME_z. */
void table_add_axes(table_draft *draft, const char *name, const double values[3]);
/* Ends the draft. NULL if it ran out of memory. */
isoslab_table *table_finish(table_draft *draft);

#endif
