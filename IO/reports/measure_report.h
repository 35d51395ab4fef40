/* The parts of the report on a scan's measures or phases. */
#ifndef ISOSLAB_IO_MEASURE_REPORT_H
#define ISOSLAB_IO_MEASURE_REPORT_H

#include "reports/sections.h"

/* The findings' figures, in the groups that the report has. Each returns how many it stores. */
size_t list_pore_space(const isoslab_findings *findings, isoslab_figure *figures);
size_t list_paths(const isoslab_paths *paths, isoslab_figure *figures);
size_t list_pore_sizes(const isoslab_pore_sizes *sizes, isoslab_figure *figures);

void print_pore_size_charts(const report_page *page, const isoslab_pore_sizes *sizes);
void print_pore_space_charts(const report_page *page, const isoslab_result *result,
                             bool pores_are_above);

#endif
