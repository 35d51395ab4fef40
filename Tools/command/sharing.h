/* One volume that all ranks work on. It ends on all of them with one outcome, and at most one
 * error. With a single rank, none of this does anything. */
#ifndef ISOSLAB_COMMAND_SHARING_H
#define ISOSLAB_COMMAND_SHARING_H

#include "step_reader.h"

#include <isoslab_pipeline.h>

/* Of what every job on one volume has, for ranks_check_match(). */
uint64_t sharing_hash(const input_set *inputs, const isoslab_preparation *preparation,
                      threshold_choice threshold);

/* All ranks call these two together, and between them only the chain. The reader is still open at
 * the end: the other ranks then read for rank 0, until that has ended too. */
void sharing_begin(void);
outcome sharing_end(outcome mine, step_reader *reader);
/* Takes the place of sharing_end() after work that had no chain, such as reading the flags. */
outcome sharing_agree(outcome mine);

/* Gives the ranks to a chain on a step reader's volume. */
void sharing_attach(isoslab_chain *chain);
/* For what rank 0 reads after the chain. */
void sharing_read_for_rank_0(step_reader *reader);

#endif
