#include "runtime/devices.h"

#include "platform/libraries.h"
#include "platform/text.h"
#include "runtime/system.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct family {
  const char *name;
  const isoslab_backend *backend;
  isoslab_mutex mutex;
  bool is_discovered;
  isoslab_fault problem;
  size_t count;
  size_t listed_count; /* 0 if all were refused from the start */
  isoslab_device *devices;
} family;

#ifdef ISOSLAB_WITH_CUDA
#define CUDA_BACKEND (&isoslab_cuda_backend)
#else
#define CUDA_BACKEND NULL
#endif

static isoslab_device all_devices[ISOSLAB_DEVICE_KINDS][ISOSLAB_MAX_DEVICES];
static family families[ISOSLAB_DEVICE_KINDS] = {
    {.name = "reference", .mutex = ISOSLAB_MUTEX_INIT},
    {.name = "cpu", .mutex = ISOSLAB_MUTEX_INIT},
    {.name = "cuda", .mutex = ISOSLAB_MUTEX_INIT, .backend = CUDA_BACKEND},
    {.name = "opencl", .mutex = ISOSLAB_MUTEX_INIT, .backend = &isoslab_opencl_backend}};

bool isoslab_load_driver(const char *variable, const char *default_name,
                         const isoslab_symbol *symbols, size_t symbol_count, isoslab_fault *fault) {
  const char *name = getenv(variable);
  name = name && *name ? name : default_name;
  const char *reason = NULL;
  void *library = isoslab_load_library(name, &reason);
  if (!library) {
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "no driver (%s)", reason);
    return false;
  }
  for (size_t i = 0; i < symbol_count; i++) {
    void *address = isoslab_find_symbol(library, symbols[i].name);
    if (!address && !symbols[i].is_optional) {
      isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "%s lacks %s", name, symbols[i].name);
      return false;
    }
    memcpy(symbols[i].address, &address, sizeof address);
  }
  return true;
}

static void describe_host_device(isoslab_device *device, isoslab_device_kind kind) {
  device->info.has_float64 = 1;
  if (kind == ISOSLAB_DEVICE_CPU)
    snprintf(device->model, sizeof device->model, "%d threads, %s", isoslab_core_count(),
             isoslab_simd_name(isoslab_simd_level()));
  else
    snprintf(device->model, sizeof device->model, "plain sequential C, for checking");
}

static void discover(family *found, isoslab_device_kind kind) {
  found->devices = all_devices[kind];
  if (kind < ISOSLAB_DEVICE_CUDA) {
    describe_host_device(found->devices, kind);
    found->count = 1;
  } else if (found->backend) {
    found->count = found->backend->discover(found->devices, ISOSLAB_MAX_DEVICES, &found->problem);
    isoslab_guard_exit();
  } else {
    isoslab_record_fault(&found->problem, ISOSLAB_ERROR_DEVICE, "Isoslab was built without it");
  }
  if (found->count == 0)
    isoslab_record_fault(&found->problem, ISOSLAB_ERROR_DEVICE, "the driver lists no device");

  for (size_t i = 0; i < found->count; i++) {
    isoslab_device *device = &found->devices[i];
    if (found->backend)
      snprintf(device->name, sizeof device->name, "%s:%d", found->name, (int)i);
    else
      snprintf(device->name, sizeof device->name, "%s", found->name);
    device->info.name = device->name;
    device->info.description = device->description;
    device->kind = kind;
    device->backend = found->backend;
    isoslab_mutex_init(&device->mutex);
    isoslab_mutex_init(&device->check_mutex);
    if (kind == ISOSLAB_DEVICE_OPENCL)
      isoslab_recall_verdicts(device);
    const char *refusal = isoslab_refusal(device);
    snprintf(device->description, sizeof device->description, "%s%s%s%s", device->model,
             refusal ? " (cannot be used: " : "", refusal ? refusal : "", refusal ? ")" : "");
    if (refusal)
      isoslab_extend_fault(&found->problem, ISOSLAB_ERROR_DEVICE, "%s cannot be used: %s",
                           device->model, refusal);
    else
      found->listed_count = found->count;
  }
}

/* Back ends load one at a time, so that asking for one never waits for another's driver. */
static const family *discovered(isoslab_device_kind kind) {
  family *found = &families[kind];
  isoslab_lock(&found->mutex);
  if (!found->is_discovered)
    discover(found, kind);
  found->is_discovered = true;
  isoslab_unlock(&found->mutex);
  return found;
}

size_t isoslab_device_count(void) {
  size_t count = 0;
  for (int kind = 0; kind < ISOSLAB_DEVICE_KINDS; kind++)
    count += discovered(kind)->listed_count;
  return count;
}

const isoslab_device_info *isoslab_device_at(size_t index) {
  for (int kind = 0; kind < ISOSLAB_DEVICE_KINDS; kind++) {
    const family *found = discovered(kind);
    if (index < found->listed_count)
      return &found->devices[index].info;
    index -= found->listed_count;
  }
  return NULL;
}

const char *isoslab_backend_problem(const char *backend) {
  for (int kind = 0; backend && kind < ISOSLAB_DEVICE_KINDS; kind++)
    if (strcasecmp(backend, families[kind].name) == 0)
      return discovered(kind)->listed_count > 0 ? NULL : families[kind].problem.message;
  return "there is no such back end";
}

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t\r\n");
}

/* What follows `word` and spaces at the start of `text`, or NULL. */
static const char *after_word(const char *text, const char *word) {
  text = skip_spaces(text);
  return strncasecmp(text, word, strlen(word)) == 0 ? skip_spaces(text + strlen(word)) : NULL;
}

static const char *parse_name(const char *text, isoslab_device_name *name) {
  for (int kind = 0; kind < ISOSLAB_DEVICE_KINDS; kind++) {
    const char *rest = after_word(text, families[kind].name);
    if (!rest)
      continue;
    *name = (isoslab_device_name){kind, -1};
    if (kind < ISOSLAB_DEVICE_CUDA || rest[0] != ':' || !isdigit((unsigned char)rest[1]))
      return rest;
    char *end = NULL;
    name->index = (int)isoslab_min(strtoull(rest + 1, &end, 10), INT32_MAX);
    return skip_spaces(end);
  }
  return NULL;
}

isoslab_status isoslab_parse_devices(const char *text, isoslab_device_choice *choice,
                                     isoslab_fault *fault) {
  isoslab_device_choice parsed = {.mode = ISOSLAB_CHOICE_AUTO};
  const char *rest = text && *skip_spaces(text) ? after_word(text, "auto") : "";
  if (!rest) {
    parsed.mode = ISOSLAB_CHOICE_ALL;
    rest = after_word(text, "all");
  }
  for (const char *next = rest ? NULL : text; next; next = rest && *rest == ',' ? rest + 1 : NULL) {
    if (parsed.count == ISOSLAB_MAX_DEVICES)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "a device list holds at most %d devices",
                          ISOSLAB_MAX_DEVICES);
    parsed.mode = ISOSLAB_CHOICE_NAMED;
    rest = parse_name(next, &parsed.names[parsed.count++]);
  }
  if (!rest || *rest)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "unknown device \"%.200s\": use auto, all, or one or more of reference, "
                        "cpu, cuda[:N] and opencl[:N] with commas between",
                        text);
  *choice = parsed;
  return ISOSLAB_OK;
}

isoslab_device *isoslab_find_device(isoslab_device_name name, isoslab_fault *fault) {
  const family *found = discovered(name.kind);
  if (found->listed_count == 0) {
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "device %s is not available: %s", found->name,
                         found->problem.message);
    return NULL;
  }
  if (name.index >= (int)found->count) {
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE,
                         "device %s:%d is not available: the last one is %s:%zu", found->name,
                         name.index, found->name, found->count - 1);
    return NULL;
  }
  return name.index >= 0 ? &found->devices[name.index] : isoslab_default_device(name.kind);
}

isoslab_device *isoslab_devices_of(isoslab_device_kind kind, size_t *count) {
  const family *found = discovered(kind);
  *count = found->count;
  return found->devices;
}

void isoslab_refuse_device(isoslab_device *device, const char *reason) {
  char *copy = strdup(reason); /* it stays for the life of the process */
  const char *none = NULL;
  if (!atomic_compare_exchange_strong(&device->refusal, &none, copy ? copy : "its driver failed"))
    free(copy);
}

isoslab_status isoslab_require_usable(isoslab_device *device, isoslab_fault *fault) {
  const char *refusal = isoslab_refusal(device);
  return refusal ? ISOSLAB_FAIL(fault, ISOSLAB_ERROR_DEVICE, "device %s (%s) cannot be used: %s",
                                device->name, device->model, refusal)
                 : ISOSLAB_OK;
}

static void *build_module(isoslab_link link, const isoslab_program *program) {
  isoslab_device *device = link.device;
  if (!device->is_open)
    device->backend->open(link);
  device->is_open |= link.fault->status == ISOSLAB_OK;
  if (device->module_count == ISOSLAB_MAX_PROGRAMS)
    isoslab_record_fault(link.fault, ISOSLAB_ERROR_DEVICE, "%s: too many programs", device->name);
  void *module = device->backend->build(link, program);
  isoslab_guard_exit();
  if (module) {
    device->modules[device->module_count].program = program;
    device->modules[device->module_count++].module = module;
  }
  return module;
}

void *isoslab_device_module(isoslab_device *device, const isoslab_program *program,
                            isoslab_fault *fault) {
  if (isoslab_require_usable(device, fault) != ISOSLAB_OK ||
      (device->kind == ISOSLAB_DEVICE_OPENCL &&
       isoslab_check_driver(device, program, fault) != ISOSLAB_OK))
    return NULL;
  void *module = NULL;
  isoslab_lock(&device->mutex);
  for (size_t i = 0; i < device->module_count; i++)
    if (device->modules[i].program == program)
      module = device->modules[i].module;
  if (!module)
    module = build_module((isoslab_link){device, fault}, program);
  isoslab_unlock(&device->mutex);
  return module;
}
