/* Which stages the options ask for, and their order. */
#include "mesh/stage.h"

void isoslab_choose_stages(isoslab_builder *builder) {
  (void)builder;
}
