#ifndef ISOSLAB_PREPARE_CHECKS_H
#define ISOSLAB_PREPARE_CHECKS_H

#include "runtime/fault.h"

/* Copies and checks the volume's preparation. `steps` then has a crop within the volume, and no
 * border. The volume's extent has been checked. */
isoslab_status isoslab_adopt_preparation(isoslab_preparation *steps, const isoslab_volume *volume,
                                         isoslab_fault *fault);

/* Whether the gain stays between these bounds for every distance from the axis. */
int isoslab_gain_is_within(const isoslab_cupping *cupping, double lowest, double highest);

#endif
