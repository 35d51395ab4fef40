/* What the two files that call MPI share. */
#ifndef ISOSLAB_COMMAND_RANKS_MPI_H
#define ISOSLAB_COMMAND_RANKS_MPI_H

#include "ranks.h"

#include <mpi.h>

enum { TAG_QUESTION, TAG_ANSWER, TAG_DISCONNECT, TAG_SLICES, TAG_FAILURE };
/* Ranks that share a grid work in step, so a reduction first waits without sleeping. */
#define IN_STEP_SECONDS 0.02
#define POLL_SECONDS 250e-6

/* No step that all ranks take together can then end. */
int ranks_have_lost_touch(void);

#endif
