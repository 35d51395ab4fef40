/* Results as tables of named columns, so that every front end shows the same ones. */
#ifndef ISOSLAB_TABLE_H
#define ISOSLAB_TABLE_H

#include "isoslab_pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isoslab_column {
  char name[64];
  isoslab_type type; /* ISOSLAB_INT64 or ISOSLAB_FLOAT64 */
  size_t row_count;  /* the same for all columns of a table */
  void *values;
} isoslab_column;

typedef struct isoslab_table {
  size_t column_count;
  isoslab_column *columns;
} isoslab_table;

/* The table of a chain's measures that has the name of an output of Isoslab Measure, such as
 * "Summary" or "Slices". It has no columns if the result lacks it, and is NULL if out of memory.
 * If the scan's samples are integers, the histogram has no bins narrower than 1. */
ISOSLAB_API isoslab_table *isoslab_tabulate_measures(const isoslab_result *result, const char *name,
                                                     isoslab_type sample_type);
/* One row with the numbers of a chain that has ended in flow. If `unit` is a known unit of length,
 * it also has millidarcies. NULL if out of memory. */
ISOSLAB_API isoslab_table *isoslab_tabulate_flow(const isoslab_chain *chain,
                                                 const isoslab_result *result, const char *unit);
/* Accepts NULL. */
ISOSLAB_API void isoslab_table_destroy(isoslab_table *table);

#ifdef __cplusplus
}
#endif

#endif
