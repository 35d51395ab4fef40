/* Seeds and finishes a field that stays in the caller's memory on a CUDA device. */
#include "distance/in_place.h"

#include "distance/distance_job.h"
#include "mesh/builder.h"

static uint64_t word_count(const isoslab_distance_job *job) {
  return (uint64_t)(job->dims[1] * job->dims[2]) * job->row_words;
}

static bool converts_speeds(const isoslab_distance_job *job) {
  return job->options.speed && job->speed.type != ISOSLAB_FLOAT32;
}

static bool overlaps_field(const isoslab_distance_job *job, const isoslab_volume *volume) {
  const uintptr_t field = (uintptr_t)job->field, samples = (uintptr_t)volume->samples;
  return samples < field + job->node_count * sizeof(float) &&
         field < samples + job->node_count * isoslab_type_size(volume->type);
}

isoslab_status isoslab_check_in_place(isoslab_distance_job *job) {
  isoslab_context *context = job->context;
  if (word_count(job) > UINT32_MAX / 2)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "a field on a device may have at most 2^36 nodes, with its rows counted as "
                        "multiples of 32");
  ISOSLAB_TRY(
      isoslab_check_on_device(context, job->field, job->node_count * sizeof(float), "distances"));
  for (int i = 0; i < (job->options.speed ? 2 : 1); i++) {
    const isoslab_volume *volume = i ? &job->speed : &job->volume;
    const char *name = i ? "speeds" : "samples";
    ISOSLAB_TRY(isoslab_check_on_device(context, volume->samples,
                                        job->node_count * isoslab_type_size(volume->type), name));
    if (overlaps_field(job, volume))
      return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                          "the place for the distances overlaps the %s", name);
  }
  return ISOSLAB_OK;
}

void isoslab_state_in_place_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  needs->buffers[ISOSLAB_FIELD_BUFFER] = 0;
  needs->buffers[ISOSLAB_SIDES_BUFFER] = word_count(job) * sizeof(uint32_t);
  needs->buffers[ISOSLAB_SPEEDS_BUFFER] =
      converts_speeds(job) ? job->node_count * sizeof(float) : 0;
  needs->buffers[ISOSLAB_SURVEY_BUFFER] = sizeof(isoslab_survey);
}

static isoslab_status refuse_node(isoslab_distance_job *job, const isoslab_volume *volume,
                                  uint64_t node, const isoslab_node_rule *rule) {
  const size_t size = isoslab_type_size(volume->type);
  union {
    uint64_t aligned;
    char bytes[sizeof(uint64_t)];
  } sample = {0};
  isoslab_gpu_fetch(job->worker->gpu, sample.bytes, (void *)volume->samples, node * size, size);
  ISOSLAB_TRY(isoslab_drain(job->worker));
  return isoslab_refuse_node(job, node, isoslab_value_at(sample.bytes, volume->type, 0), rule);
}

static void take_speeds(isoslab_distance_job *job, void *survey) {
  isoslab_gpu *gpu = job->worker->gpu;
  const uint32_t type = job->speed.type;
  const double fastest = ISOSLAB_MAX_SPEED;
  job->speeds =
      converts_speeds(job) ? gpu->buffers[ISOSLAB_SPEEDS_BUFFER].handle : job->speed.samples;
  ISOSLAB_LAUNCH(gpu, "take_speeds", job->node_count, ISOSLAB_ARGUMENT(job->speed.samples),
                 ISOSLAB_ARGUMENT(type), ISOSLAB_ARGUMENT(job->node_count),
                 ISOSLAB_ARGUMENT(fastest), ISOSLAB_ARGUMENT(job->speeds),
                 ISOSLAB_ARGUMENT(survey));
}

static isoslab_level_set level_set_of(const isoslab_distance_job *job) {
  return isoslab_level_set_in(
      job, (isoslab_window){job->volume.samples, job->volume.type, 1, 0, job->dims[2]});
}

isoslab_status isoslab_seed_in_place(isoslab_distance_job *job) {
  isoslab_gpu *gpu = job->worker->gpu;
  void *survey = gpu->buffers[ISOSLAB_SURVEY_BUFFER].handle;
  void *sides = gpu->buffers[ISOSLAB_SIDES_BUFFER].handle;
  const isoslab_level_set set = level_set_of(job);
  const uint32_t words = (uint32_t)word_count(job);
  const uint32_t seed_side =
      job->options.source == ISOSLAB_FROM_NODES ? !job->options.invert : ISOSLAB_NO_SIDE;
  isoslab_survey found;
  memset(&found, 0xff, sizeof found);
  isoslab_wait_for_application(gpu->link); /* which may still be writing the samples */
  isoslab_gpu_send_table(gpu, survey, &found, sizeof found);
  if (job->options.speed)
    take_speeds(job, survey);
  ISOSLAB_LAUNCH(gpu, "sort_samples", words, ISOSLAB_ARGUMENT(set), ISOSLAB_ARGUMENT(words),
                 ISOSLAB_ARGUMENT(sides), ISOSLAB_ARGUMENT(survey));
  if (!job->options.exact)
    ISOSLAB_LAUNCH(gpu, "seed_nodes", 32 * word_count(job), ISOSLAB_ARGUMENT(set),
                   ISOSLAB_ARGUMENT(seed_side), ISOSLAB_ARGUMENT(job->speeds),
                   ISOSLAB_ARGUMENT(job->field), ISOSLAB_ARGUMENT(survey));
  if (isoslab_gpu_fetch(gpu, &found, survey, 0, sizeof found) != ISOSLAB_OK)
    return isoslab_drain(job->worker);
  if (found.bad_speed != UINT64_MAX)
    return refuse_node(job, &job->speed, found.bad_speed, &isoslab_speed_rule);
  if (found.bad_sample != UINT64_MAX)
    return refuse_node(job, &job->volume, found.bad_sample, &isoslab_sample_rule);
  job->has_seed = !found.lacks_seed;
  for (int side = 0; side < 2; side++)
    job->has_side[side] = !found.lacks_side[side];
  return ISOSLAB_OK;
}

void isoslab_finish_in_place(isoslab_distance_job *job) {
  isoslab_gpu *gpu = job->worker->gpu;
  void *sides = gpu->buffers[ISOSLAB_SIDES_BUFFER].handle;
  const isoslab_level_set set = level_set_of(job);
  const uint32_t negative_side = job->is_signed ? !job->options.invert : ISOSLAB_NO_SIDE;
  const float maximum = (float)job->options.maximum_distance;
  ISOSLAB_LAUNCH(gpu, "finish_nodes", 32 * word_count(job), ISOSLAB_ARGUMENT(set),
                 ISOSLAB_ARGUMENT(sides), ISOSLAB_ARGUMENT(negative_side),
                 ISOSLAB_ARGUMENT(job->unit), ISOSLAB_ARGUMENT(maximum),
                 ISOSLAB_ARGUMENT(job->options.unreached), ISOSLAB_ARGUMENT(job->field));
  isoslab_end_distance_stage(job, &job->report.finish_seconds);
}
