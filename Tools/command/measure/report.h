/* The report: one HTML page that needs no other file and runs no script. */
#ifndef ISOSLAB_COMMAND_REPORT_H
#define ISOSLAB_COMMAND_REPORT_H

#include "pore_picture.h"
#include "sections.h"

#include <isoslab_sink.h>

/* Writes and commits an open output. */
outcome report_write(isoslab_output *output, const findings *found, const pore_picture *drawn,
                     const section *cuts, size_t cut_count);

#endif
