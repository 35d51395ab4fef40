#include "resources.h"

#include "platform/extensions.h"
#include "terminal.h"

#include <inttypes.h>

typedef struct device_list {
  short_text names[ISOSLAB_MAX_DEVICES];
  size_t count;
} device_list;

static const char *take_devices(void *settings, const char *value) {
  ((resource_settings *)settings)->devices = value;
  isoslab_context *context = isoslab_context_create();
  const int is_misspelt = !*value || (context && isoslab_set_device(context, value) != ISOSLAB_OK);
  isoslab_context_destroy(context);
  return is_misspelt ? "auto, all, or a list of up to 16 of reference, cpu, cuda[:N] and opencl[:N]"
                     : NULL;
}

flag_group resource_flag_group(resource_settings *settings) {
  static const flag flags[] = {DEVICES_FLAGS(resource_settings, ), {0}};
  return (flag_group){"Resources", flags, settings};
}

static void add_device(device_list *list, const char *name, size_t length) {
  if (list->count < ISOSLAB_MAX_DEVICES)
    snprintf(list->names[list->count++].text, sizeof(short_text), "%.*s", (int)length, name);
}

static void add_devices(device_list *list, const char *devices) {
  for (const char *name = devices, *end = name; *end; name = end + 1) {
    end = isoslab_strchrnul(name, ',');
    add_device(list, name, end - name);
  }
}

/* The library knows which GPUs work, and which of its devices are one card. */
static outcome add_every_gpu(device_list *list) {
  isoslab_context *context = isoslab_context_create();
  if (!context)
    return out_of_memory();
  outcome result = SUCCEEDED;
  isoslab_set_device(context, "all");
  if (isoslab_open_devices(context) == ISOSLAB_OK)
    add_devices(list, isoslab_last_report(context)->device);
  else
    result = complain(FAILED, "%s", isoslab_error(context));
  show_warning(context);
  isoslab_context_destroy(context);
  return result;
}

/* "cuda" may turn out to be any "cuda:N". */
static int may_be_same_device(const char *left, const char *right) {
  const size_t length = strcspn(left, ":");
  if (length != strcspn(right, ":") || strncmp(left, right, length) != 0)
    return 0;
  return !left[length] || !right[length] || strcmp(left, right) == 0;
}

static uint64_t divide_budget(uint64_t bytes, size_t parts) {
  return bytes > 0 && bytes < parts ? 1 : bytes / parts; /* 0 would mean automatic */
}

static uint64_t device_share(const device_list *list, size_t index, uint64_t bytes) {
  size_t users = 1;
  for (size_t i = 0; i < list->count; ++i)
    users += i != index && may_be_same_device(list->names[i].text, list->names[index].text);
  return divide_budget(bytes, users);
}

outcome resources_divide(const resource_settings *settings, size_t step_count,
                         worker_shares *shares) {
  const char *devices = settings->devices ? settings->devices : "auto";
  device_list list = {.count = step_count > 1 ? 0 : 1};
  if (step_count > 1 && strcmp(devices, "all") == 0) {
    const outcome result = add_every_gpu(&list);
    if (result != SUCCEEDED) {
      *shares = (worker_shares){.count = 0};
      return result;
    }
  } else if (step_count > 1) {
    add_devices(&list, devices);
  }
  if (step_count > 1 && list.count > step_count)
    list.count = step_count;

  *shares = (worker_shares){.count = list.count};
  for (size_t i = 0; i < list.count; ++i) {
    worker_share *share = &shares->of[i];
    isoslab_context *context = share->context = isoslab_context_create();
    if (!context)
      return out_of_memory();
    /* A new context states the threads and the memory of the whole process. */
    const size_t threads =
        settings->thread_count ? settings->thread_count : isoslab_thread_count(context);
    share->thread_count =
        threads < list.count ? 1 : (int)(threads / list.count + (i < threads % list.count));
    share->host_bytes = divide_budget(
        settings->host_bytes ? settings->host_bytes : isoslab_host_budget(context), list.count);
    isoslab_set_device_budget(context, device_share(&list, i, settings->device_bytes));
    if (isoslab_set_threads(context, share->thread_count) != ISOSLAB_OK ||
        isoslab_set_device(context, step_count > 1 ? list.names[i].text : devices) != ISOSLAB_OK)
      return complain(MISUSED, "%s", isoslab_error(context));
  }
  return SUCCEEDED;
}

void resources_free(worker_shares *shares) {
  for (size_t i = 0; i < shares->count; ++i)
    isoslab_context_destroy(shares->of[i].context);
  shares->count = 0;
}

outcome complain_of_host_memory(uint64_t worker_bytes, size_t worker_count) {
  const uint64_t kibibytes = isoslab_divide_up(worker_bytes, ISOSLAB_KIB) * worker_count;
  return complain(FAILED,
                  "the host memory budget is too small; the smallest that works is "
                  "--host-memory %" PRIu64 "K (%s)",
                  kibibytes, size_for_people(1024.0 * (double)kibibytes).text);
}
