/* Sorts files into series, and opens the one that is asked for. */
#include "common/growing_array.h"
#include "common/paths.h"
#include "volumes/detection.h"
#include "volumes/dicom/dicom_stack.h"

#define MOST_GROUPS 4096

typedef struct surveyed_file {
  dicom_file file;
  bool is_dicom;
  size_t place; /* among the source's files, from 1; 0 if it is none of them */
} surveyed_file;

/* A series, or a part of one whose frames are alike. */
typedef struct frame_group {
  const dicom_file *file;
  const dicom_frame *frame;
  size_t count;
  char name[32];
} frame_group;

typedef struct series_survey {
  isoslab_source *source;
  text_list paths; /* sorted */
  const char *member, *origin;
  surveyed_file *files;
  frame_group *groups;
  size_t group_count;
  dicom_stack stack;
} series_survey;

/* An empty file may be what a broken copy has left of a slice. */
static bool may_be_dicom(const char *path) {
  const file_format *named = format_by_extension(path);
  return *path_name(path) != '.' &&
         (named->open_volume == dicom_open || format_is_dicom(path) ||
          (!named->name && strpbrk(path_name(path), TEXT_DIGITS) && !path_size(path)));
}

static isoslab_status survey_file(void *user, int64_t index, isoslab_fault *fault) {
  const series_survey *survey = user;
  const char *path = survey->paths.items[index];
  surveyed_file *surveyed = &survey->files[index];
  surveyed->is_dicom = may_be_dicom(path) || (survey->member && !strcmp(path, survey->member));
  if (surveyed->is_dicom && dicom_read_file(path, &surveyed->file, fault) == ISOSLAB_ERROR_MEMORY)
    return ISOSLAB_ERROR_MEMORY;
  for (size_t i = 0; i < surveyed->file.frame_count; ++i)
    surveyed->file.frames[i].pixels.file = (size_t)index;
  return ISOSLAB_OK;
}

static bool are_near(const dicom_frame *a, const dicom_frame *b, int first, int count,
                     double tolerance) {
  for (int i = first; i < first + count; ++i)
    if (isnan(a->numbers[i]) != isnan(b->numbers[i]) ||
        fabs(a->numbers[i] - b->numbers[i]) > tolerance)
      return false;
  return true;
}

static bool belongs(const frame_group *group, const dicom_file *file, const dicom_frame *frame) {
  const dicom_file *model = group->file;
  const dicom_frame *first = group->frame;
  if (file->series != model->series || file->series_number != model->series_number ||
      file->refusal != model->refusal)
    return false;
  /* Nothing tells how the frames of two files without positions follow each other. */
  const bool can_join =
      file == model || frame->is_placed || (file->frame_count == 1 && model->frame_count == 1);
  return file->refusal ||
         (can_join && file->width == model->width && file->height == model->height &&
          file->image_type == model->image_type && file->colours == model->colours &&
          frame->has_position == first->has_position && frame->is_placed == first->is_placed &&
          are_near(frame, first, DICOM_ECHO, 1, 0) &&
          are_near(frame, first, DICOM_ORIENTATION, 6, 2e-4) &&
          are_near(frame, first, DICOM_SPACING, 2, 2e-4 * fabs(first->numbers[DICOM_SPACING])));
}

/* The count of groups if there is none. */
static size_t group_of(const series_survey *survey, const dicom_file *file,
                       const dicom_frame *frame) {
  size_t index = 0;
  while (index < survey->group_count && !belongs(&survey->groups[index], file, frame))
    ++index;
  return index;
}

static isoslab_status count_frame(series_survey *survey, const dicom_file *file,
                                  const dicom_frame *frame) {
  const size_t index = group_of(survey, file, frame);
  if (index == MOST_GROUPS)
    return FAIL_LIMIT(&survey->source->fault, survey->origin, "more than %d series", MOST_GROUPS);
  if (index == survey->group_count) {
    frame_group *groups = array_with_room(survey->groups, index, sizeof *groups);
    if (!groups)
      return FAIL_MEMORY(&survey->source->fault, survey->origin);
    survey->groups = groups;
    groups[survey->group_count++] = (frame_group){.file = file, .frame = frame};
  }
  ++survey->groups[index].count;
  return ISOSLAB_OK;
}

/* A group is called by its series' number, and by a further one if that is not enough. Neither
 * descriptions nor UIDs will do, since they can identify a patient. */
static void name_groups(const series_survey *survey) {
  for (size_t i = 0; i < survey->group_count; ++i) {
    frame_group *group = &survey->groups[i];
    size_t count = 0, rank = 0;
    for (size_t other = 0; other < survey->group_count; ++other) {
      count += survey->groups[other].file->series_number == group->file->series_number;
      rank = other == i ? count : rank;
    }
    const int length =
        snprintf(group->name, sizeof group->name, "%d", (int)group->file->series_number);
    if (count > 1)
      snprintf(group->name + length, sizeof group->name - (size_t)length, ".%d", (int)rank);
  }
}

static isoslab_status refuse_choice(const series_survey *survey, bool is_named) {
  text_list list = {0};
  char choices[2048];
  for (const frame_group *g = survey->groups; g < survey->groups + survey->group_count; ++g)
    if (g->file->refusal)
      text_list_add(&list, "%s (cannot be read)", g->name);
    else
      text_list_add(&list, "%s (%s%s%" PRId64 " x %" PRId64 " x %zu)", g->name, g->file->modality,
                    *g->file->modality ? " " : "", g->file->width, g->file->height, g->count);
  text_list_sort(&list);
  text_list_join(&list, choices, sizeof choices);
  text_list_clear(&list);
  return FAIL_ARGUMENT(&survey->source->fault, survey->origin,
                       "%s; name the dataset to read, one of: %s",
                       is_named ? "it has no such series" : "it has several series", choices);
}

/* A dataset is a group's name or a series' UID, and then perhaps ":FIRST-LAST". */
static isoslab_status choose_named(series_survey *survey, size_t *chosen) {
  char copy[128], *range = copy;
  snprintf(copy, sizeof copy, "%s", survey->source->options.dataset);
  const char *name = isoslab_strsep(&range, ":"), *first = isoslab_strsep(&range, "-");
  dicom_stack *stack = &survey->stack;
  if (first && (!range || !text_to_integer(first, &stack->first) ||
                !text_to_integer(range, &stack->last) || stack->last < stack->first))
    return FAIL_ARGUMENT(&survey->source->fault, survey->origin,
                         "give a series' slices as SERIES:FIRST-LAST, such as 2:0-99");
  size_t match_count = 0;
  for (size_t i = 0; i < survey->group_count; ++i)
    if (!strcmp(survey->groups[i].name, name) ||
        survey->groups[i].file->series == dicom_hash(name)) {
      *chosen = i;
      ++match_count;
    }
  return match_count == 1 ? ISOSLAB_OK : refuse_choice(survey, true);
}

/* Reads a file without frames again, to say what is wrong with it. */
static isoslab_status explain(const series_survey *survey, size_t index) {
  const char *path = survey->paths.items[index];
  dicom_file file;
  const isoslab_status status = dicom_read_file(path, &file, &survey->source->fault);
  free(file.frames);
  ISOSLAB_TRY(status);
  return FAIL_FILE(&survey->source->fault, path, "it is DICOM, but truncated or not an image");
}

static isoslab_status choose_group(series_survey *survey, size_t *chosen) {
  *chosen = 0;
  for (size_t i = 0; i < survey->paths.count; ++i) {
    const dicom_file *file = &survey->files[i].file;
    const bool is_member = survey->member && !strcmp(survey->paths.items[i], survey->member);
    if (!file->frame_count && (is_member || (!survey->member && !survey->group_count)) &&
        survey->files[i].is_dicom)
      return explain(survey, i);
    if (is_member && !survey->source->options.dataset) {
      *chosen = group_of(survey, file, file->frames);
      bool is_uniform = true;
      for (size_t frame = 0; frame < file->frame_count; ++frame)
        is_uniform &= belongs(&survey->groups[*chosen], file, &file->frames[frame]);
      if (is_uniform)
        return ISOSLAB_OK;
    }
  }
  if (!survey->group_count)
    return FAIL_FILE(&survey->source->fault, survey->origin, "no DICOM image is there");
  if (survey->source->options.dataset)
    return choose_named(survey, chosen);
  return survey->group_count == 1 ? ISOSLAB_OK : refuse_choice(survey, false);
}

/* A file without frames may be a damaged slice, unless it is known to be something else. */
static isoslab_status check_others(const series_survey *survey, const dicom_file *model) {
  const bool is_chosen = survey->member || survey->source->options.dataset;
  for (size_t i = 0; i < survey->paths.count; ++i) {
    const dicom_file *file = &survey->files[i].file;
    if (survey->files[i].is_dicom && !file->frame_count &&
        (!file->sop_class || file->sop_class == model->sop_class) &&
        !(is_chosen && file->series && file->series != model->series))
      return explain(survey, i);
  }
  return ISOSLAB_OK;
}

static isoslab_status gather(series_survey *survey, size_t chosen) {
  const frame_group *group = &survey->groups[chosen];
  dicom_stack *stack = &survey->stack;
  stack->name = group->name;
  stack->model = group->file;
  if (group->file->refusal)
    return FAIL_FILE(&survey->source->fault, survey->paths.items[group->frame->pixels.file], "%s",
                     group->file->refusal);
  if (!(stack->frames = calloc(group->count, sizeof(dicom_frame *))))
    return FAIL_MEMORY(&survey->source->fault, survey->origin);
  for (size_t i = 0; i < survey->paths.count; ++i) {
    const dicom_file *file = &survey->files[i].file;
    for (size_t frame = 0; frame < file->frame_count; ++frame)
      if (group_of(survey, file, &file->frames[frame]) == chosen)
        stack->frames[stack->count++] = &file->frames[frame];
  }
  return ISOSLAB_OK;
}

static isoslab_status list_files(series_survey *survey) {
  isoslab_source *source = survey->source;
  for (size_t i = 0; i < survey->stack.count; ++i) {
    size_t *file = &survey->stack.frames[i]->pixels.file, *place = &survey->files[*file].place;
    if (!*place) {
      text_list_add(&source->files, "%s", survey->paths.items[*file]);
      *place = source->files.count;
    }
    *file = *place - 1;
  }
  for (size_t i = 0; i < survey->paths.count; ++i)
    if (!survey->files[i].place)
      text_list_add(&source->skipped_files, "%s", path_name(survey->paths.items[i]));
  return source->files.out_of_memory ? FAIL_MEMORY(&source->fault, survey->origin) : ISOSLAB_OK;
}

static isoslab_status open_survey(series_survey *survey) {
  isoslab_source *source = survey->source;
  source->reader = (source_reader){.split = SPLIT_SLICES, .thread_bytes = 512 * 1024};
  ISOSLAB_TRY(isoslab_run_tasks(source->team, source_thread_count(source),
                                (int64_t)survey->paths.count, survey_file, survey, &source->fault));
  for (size_t i = 0; i < survey->paths.count; ++i) {
    const dicom_file *file = &survey->files[i].file;
    for (size_t frame = 0; frame < file->frame_count; ++frame)
      ISOSLAB_TRY(count_frame(survey, file, &file->frames[frame]));
  }
  name_groups(survey);
  size_t chosen;
  ISOSLAB_TRY(choose_group(survey, &chosen));
  ISOSLAB_TRY(check_others(survey, survey->groups[chosen].file));
  ISOSLAB_TRY(gather(survey, chosen));
  source->choice = chosen + 1;
  if (survey->group_count > 1)
    text_list_add(&source->notes, "This is series %s, one of %zu.", survey->stack.name,
                  survey->group_count);
  ISOSLAB_TRY(dicom_arrange(source, &survey->stack));
  ISOSLAB_TRY(list_files(survey));
  return dicom_start_reading(source, &survey->stack);
}

isoslab_status dicom_open_files(isoslab_source *source, const text_list *paths, const char *member,
                                const char *origin) {
  series_survey survey = {.source = source,
                          .member = member,
                          .origin = origin,
                          .files = calloc(paths->count + 1, sizeof *survey.files),
                          .stack = {.origin = origin, .last = INT64_MAX}};
  source->info.format = "DICOM";
  for (size_t i = 0; i < paths->count; ++i)
    text_list_add(&survey.paths, "%s", paths->items[i]);
  text_list_sort(&survey.paths);
  const isoslab_status status = survey.files && !survey.paths.out_of_memory
                                    ? open_survey(&survey)
                                    : FAIL_MEMORY(&source->fault, origin);
  for (size_t i = 0; survey.files && i < paths->count; ++i)
    free(survey.files[i].file.frames);
  free(survey.files);
  free(survey.groups);
  free(survey.stack.frames);
  text_list_clear(&survey.paths);
  return status;
}

isoslab_status dicom_open(isoslab_source *source) {
  text_list paths = source->files;
  source->files = (text_list){0};
  const isoslab_status status = dicom_open_files(source, &paths, paths.items[0], paths.items[0]);
  text_list_clear(&paths);
  return status;
}
