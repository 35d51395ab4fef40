/* Which stages the options ask for, and their order. */
#include "mesh/stage.h"

void isoslab_choose_stages(isoslab_builder *builder) {
  if (builder->options->view)
    builder->stages[builder->stage_count++] = &isoslab_drawing_stage;
}
