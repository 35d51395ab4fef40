/* Numbers with their units, as plain text or for a page. */
#ifndef ISOSLAB_IO_FIGURES_H
#define ISOSLAB_IO_FIGURES_H

#include "isoslab_findings.h"

/* For the initializer of a figure that has a value for each axis. */
#define BY_AXIS(array) .values = {(array)[0], (array)[1], (array)[2]}, .has_axes = 1

/* As isoslab_print_figure(), but as markup and with fewer digits. */
void figure_print_markup(FILE *stream, const isoslab_figure *figure, const char *unit,
                         int hidden_axes);
/* A space and the unit of length to this power, as markup. */
void figure_print_unit(FILE *stream, const char *unit, int power);

#endif
