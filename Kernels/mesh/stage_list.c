/* Which stages the options ask for, and their order. */
#include "mesh/stage.h"

void isoslab_choose_stages(isoslab_builder *builder) {
  if (builder->options->with_bounds)
    builder->stages[builder->stage_count++] = &isoslab_bounds_stage;
}
