/* Distance fields and travel times. Part of isoslab.h. */
#ifndef ISOSLAB_DISTANCE_H
#define ISOSLAB_DISTANCE_H

#include "../isoslab.h"

#endif
