/* The public call, and what the two kinds of block share. */
#include "average/average_job.h"

#include <stdlib.h>

/* The part of the progress that goes to the blocks by themselves. */
#define BLOCKS_SHARE 0.8

isoslab_status isoslab_block_progress(const isoslab_average_job *job, isoslab_worker *worker,
                                      double done) {
  return isoslab_progress(worker, job->share_from + done * (job->share_to - job->share_from));
}

void isoslab_upload_cells(isoslab_gpu *gpu, const isoslab_source_block *block, uint64_t first,
                          uint64_t count, void *values, void *flags) {
  size_t size = isoslab_type_size(block->type);
  isoslab_gpu_upload(gpu, values, 0, (const char *)block->values + first * block->stride * size,
                     count, size, block->stride);
  if (block->flags)
    isoslab_gpu_upload(gpu, flags, 0, block->flags + first, count, 1, 1);
}

isoslab_status isoslab_run_block(isoslab_average_job *job, const isoslab_source_block *block,
                                 isoslab_workload workload, isoslab_provision *provision,
                                 isoslab_status (*work)(isoslab_worker *worker, void *user)) {
  workload.smallest_chunk = workload.largest_chunk = 16 * ISOSLAB_KIB;
  while (workload.largest_chunk < 16 * ISOSLAB_MIB &&
         workload.largest_chunk < 8 * block->cell_count)
    workload.largest_chunk *= 2;
  isoslab_status status = isoslab_provide(job->context, &workload, provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(job->context, work, NULL, (void *)workload.user);
  isoslab_release_provision(job->context, provision);
  return status;
}

typedef struct block_task {
  isoslab_average_job *job;
  const isoslab_source_block *block;
} block_task;

static isoslab_status attempt(void *user) {
  const block_task *task = user;
  if (task->block->point_count == 0)
    return ISOSLAB_OK;
  return task->block->is_volume ? isoslab_average_volume(task->job, task->block)
                                : isoslab_average_grid(task->job, task->block);
}

static isoslab_status average_blocks(isoslab_average_job *job, const isoslab_cell_block *given) {
  isoslab_fault *fault = &job->context->fault;
  if (job->block_count > UINT32_MAX || (job->block_count > 0 && !given))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the blocks are NULL, or more than 2^32");
  if (job->method != ISOSLAB_MARCHING_CUBES && job->method != ISOSLAB_MARCHING_TETRAHEDRA)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%d is not a method", (int)job->method);
  if (!(job->blocks = calloc(job->block_count + 1, sizeof *job->blocks)))
    return isoslab_out_of_memory(fault, job->block_count * sizeof *job->blocks);
  double total = 0;
  for (size_t i = 0; i < job->block_count; i++) {
    ISOSLAB_TRY(isoslab_adopt_block(&job->blocks[i], given, fault));
    given = (const isoslab_cell_block *)((const char *)given + given->struct_size);
    total += (double)job->blocks[i].cell_count + 1;
  }
  for (size_t i = 0; i < job->block_count; i++) {
    const isoslab_source_block *block = &job->blocks[i];
    job->share_from = job->share_to;
    job->share_to += BLOCKS_SHARE * ((double)block->cell_count + 1) / total;
    ISOSLAB_TRY(isoslab_dispatch(job->context, &(isoslab_task){.program = &isoslab_average_program,
                                                               .element_count = block->cell_count,
                                                               .is_for_one_device = true,
                                                               .attempt = attempt,
                                                               .user = &(block_task){job, block},
                                                               .variant = block->is_volume}));
  }
  return ISOSLAB_OK;
}

static isoslab_status join(isoslab_average_job *job, isoslab_list *faces) {
  for (size_t i = 0; i < job->block_count; i++) {
    isoslab_outline outline = isoslab_outline_of(&job->blocks[i]);
    outline.rank = (uint32_t)job->ranks.rank;
    outline.index = (uint32_t)i;
    for (int rank = 0; rank < job->ranks.rank_count; rank++)
      isoslab_post(job, (uint32_t)rank, &outline, sizeof outline);
  }
  ISOSLAB_TRY(isoslab_deliver(job, &job->outlines));
  ISOSLAB_TRY(isoslab_join_blocks(job));
  return isoslab_join_levels(job, faces);
}

static isoslab_status adopt_ranks(isoslab_average_job *job, const isoslab_ranks *given) {
  isoslab_fault *fault = &job->context->fault;
  isoslab_ranks *own = &job->ranks;
  *own = isoslab_ranks_defaults();
  if (given)
    ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, given,
                                     ISOSLAB_SIZE_THROUGH(isoslab_ranks, user), "ranks", fault));
  if (own->rank < 0 || own->rank >= own->rank_count ||
      (own->rank_count > 1 && (!own->minimum || !own->exchange)))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the ranks need a rank below their count, `minimum` and `exchange`");
  return ISOSLAB_OK;
}

static void run(isoslab_average_job *job, const isoslab_cell_block *blocks, isoslab_seams **seams) {
  isoslab_fault *fault = &job->context->fault;
  size_t rank_count = (size_t)job->ranks.rank_count;
  if ((job->outboxes = calloc(rank_count, sizeof *job->outboxes)))
    average_blocks(job, blocks);
  else
    isoslab_out_of_memory(fault, rank_count * sizeof *job->outboxes);
  if (isoslab_agree_on_failure(job) != ISOSLAB_OK || (job->block_count < 2 && rank_count == 1))
    return;
  isoslab_list faces = ISOSLAB_LIST_OF(isoslab_coarse_face);
  if (join(job, &faces) == ISOSLAB_OK && seams)
    isoslab_keep_seams(job, &faces, seams);
  isoslab_clear_list(job, &faces);
  isoslab_clear_list(job, &job->outlines);
  isoslab_agree_on_failure(job);
}

isoslab_status isoslab_average_cells(isoslab_context *context, const isoslab_cell_block *blocks,
                                     size_t block_count, isoslab_method method,
                                     const isoslab_ranks *ranks, isoslab_seams **seams) {
  if (seams)
    *seams = NULL;
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_average_job job = {.context = context,
                             .method = method,
                             .block_count = block_count,
                             .outlines = ISOSLAB_LIST_OF(isoslab_outline)};
  if (adopt_ranks(&job, ranks) == ISOSLAB_OK)
    run(&job, blocks, seams);
  free(job.blocks);
  free(job.outboxes);
  if (seams && context->fault.status != ISOSLAB_OK) {
    isoslab_seams_destroy(*seams);
    *seams = NULL;
  }
  return isoslab_end_call(context);
}
