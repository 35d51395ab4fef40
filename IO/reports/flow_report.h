/* The figures of flow and conduction, and the report on them. */
#ifndef ISOSLAB_IO_FLOW_REPORT_H
#define ISOSLAB_IO_FLOW_REPORT_H

#include "reports/page.h"

/* Returns how many it stores. */
size_t list_flow(const isoslab_findings *findings, isoslab_figure *figures);
/* All of the page below its heading. */
isoslab_status print_flow(const report_page *page, const isoslab_findings *findings, char *warning,
                          size_t warning_size);

#endif
