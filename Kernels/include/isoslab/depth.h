/* Depth-resolved images from Laue wire scans. Part of isoslab.h. */
#ifndef ISOSLAB_DEPTH_H
#define ISOSLAB_DEPTH_H

#include "../isoslab.h"

#endif
