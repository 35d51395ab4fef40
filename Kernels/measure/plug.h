/* Notices a round plug that is measured together with what surrounds it. */
#ifndef ISOSLAB_PLUG_H
#define ISOSLAB_PLUG_H

#include "measure/components.h"

/* Adds to context->warning. It runs inside a public call, and leaves a failure in
 * context->fault. */
isoslab_status isoslab_warn_of_plug(isoslab_context *context, const isoslab_recipe *recipe,
                                    const struct isoslab_sums *sums);

#endif
