/* Histograms, thresholds and the measures of pore space. Part of isoslab.h. */
#ifndef ISOSLAB_MEASURE_H
#define ISOSLAB_MEASURE_H

#include "../isoslab.h"

#endif
