/* geoN geometry files. */
#include "common/length_unit.h"
#include "wire/wire.h"

#include <expat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum section { ELSEWHERE, SAMPLE, DETECTOR, WIRE } section;
static const char *const section_names[] = {"", "Sample", "Detector", "Wire"};

typedef struct field {
  const char *name;
  void *place;
  const char *unit; /* if the file gives none; NULL for a pure number */
  section section;
  int number_count; /* 0 for text */
  bool is_needed, is_found;
} field;

enum { FIELD_COUNT = 15 };

typedef struct reading {
  XML_Parser parser;
  const char *path;
  int detector;
  wire_geometry *geometry;
  isoslab_fault *fault;
  bool has_failed, has_detector;
  double pixel_counts[2];
  field fields[FIELD_COUNT];

  int depth, section_depth;
  section section;
  field *open_field;
  char unit[64]; /* of the open field */
  size_t length;
  char text[4096];
} reading;

static void list_fields(reading *self) {
  wire_geometry *all = self->geometry;
  isoslab_wire_geometry *core = &all->core;
  const field fields[FIELD_COUNT] = {
      {"Npixels", self->pixel_counts, NULL, DETECTOR, 2, true, false},
      {"size", core->detector_size, "mm", DETECTOR, 2, true, false},
      {"P", core->detector_translation, "mm", DETECTOR, 3, true, false},
      {"R", core->detector_rotation, "radian", DETECTOR, 3, true, false},
      {"timeMeasured", all->time_measured, NULL, DETECTOR, 0, false, false},
      {"note", all->note, NULL, DETECTOR, 0, false, false},
      {"ID", all->detector_id, NULL, DETECTOR, 0, false, false},
      {"dia", &core->wire_diameter, "micron", WIRE, 1, true, false},
      {"Origin", core->wire_origin, "micron", WIRE, 3, true, false},
      {"R", core->wire_rotation, "radian", WIRE, 3, false, false},
      {"Axis", core->wire_axis, NULL, WIRE, 3, false, false},
      {"Knife", &all->knife, NULL, WIRE, 1, false, false},
      {"F", &all->constant_f, "micron", WIRE, 1, false, false},
      {"Origin", all->sample_origin, "micron", SAMPLE, 3, false, false},
      {"R", all->sample_rotation, "radian", SAMPLE, 3, false, false}};
  memcpy(self->fields, fields, sizeof fields);
}

#define STOP(self, ...)                                                                            \
  do {                                                                                             \
    if (!(self)->has_failed)                                                                       \
      file_fault((self)->fault, ISOSLAB_ERROR_IO, (self)->path, __VA_ARGS__);                      \
    (self)->has_failed = true;                                                                     \
    XML_StopParser((self)->parser, XML_FALSE);                                                     \
  } while (0)

static const char *without_prefix(const char *name) {
  const char *colon = strrchr(name, ':');
  return colon ? colon + 1 : name;
}

static section enter_detector(reading *self, const char **attributes) {
  int64_t number = -1;
  for (; *attributes; attributes += 2)
    if (text_equal(without_prefix(attributes[0]), "N")) {
      snprintf(self->text, sizeof self->text, "%s", attributes[1]);
      text_to_integer(text_trim(self->text), &number);
    }
  ++self->geometry->detector_count;
  if (number != self->detector)
    return ELSEWHERE;
  if (self->has_detector)
    STOP(self, "it describes detector %d twice", self->detector);
  self->has_detector = true;
  return DETECTOR;
}

static void XMLCALL start_element(void *user, const char *full_name, const char **attributes) {
  reading *self = user;
  const char *name = without_prefix(full_name);
  if (++self->depth == 1 && !text_equal(name, "geoN"))
    STOP(self, "it is no geometry file: its root is <%.60s>, not <geoN>", name);
  if (self->section == ELSEWHERE) {
    self->section_depth = self->depth;
    self->section = text_equal(name, "Detector") ? enter_detector(self, attributes)
                    : text_equal(name, "Wire")   ? WIRE
                    : text_equal(name, "Sample") ? SAMPLE
                                                 : ELSEWHERE;
  } else if (self->depth == self->section_depth + 1) {
    self->length = 0;
    self->unit[0] = '\0';
    for (; *attributes; attributes += 2)
      if (text_is_one_of(without_prefix(attributes[0]), "unit|units"))
        snprintf(self->unit, sizeof self->unit, "%s", attributes[1]);
    for (field *each = self->fields; each < self->fields + FIELD_COUNT; ++each)
      if (each->section == self->section && text_equal(each->name, name))
        self->open_field = each;
  }
}

static void XMLCALL add_text(void *user, const char *text, int length) {
  reading *self = user;
  for (int i = 0; i < length && self->open_field; ++i) {
    const bool follows_blank = self->length == 0 || self->text[self->length - 1] == ' ';
    const bool separates =
        text_is_blank(text[i]) || (text[i] == ',' && self->open_field->number_count);
    if (self->length + 1 < sizeof self->text && !(separates && follows_blank))
      self->text[self->length++] = separates ? ' ' : text[i];
  }
}

/* The factor to micrometres or radians; 0 if the unit is not one for this field. */
static double scale_of(const field *taken, const char *unit) {
  if (!taken->unit)
    return 1;
  unit = *unit ? unit : taken->unit;
  if (!text_equal(taken->unit, "radian"))
    return length_unit_ratio(unit, "micron");
  return text_is_one_of(unit, "rad|radian|radians")              ? 1
         : text_is_one_of(unit, "mrad|milliradian|milliradians") ? 1e-3
         : text_is_one_of(unit, "deg|degree|degrees|\u00b0")     ? M_PI / 180
                                                                 : 0;
}

static bool take_numbers(const field *taken, double scale, char *text) {
  double values[3];
  int count = 0;
  for (char *word; (word = text_next_word(&text)); ++count)
    if (count == taken->number_count || !text_to_double(word, &values[count]) ||
        !isfinite(values[count]))
      return false;
  for (int i = 0; i < count && count == taken->number_count; ++i)
    ((double *)taken->place)[i] = values[i] * scale;
  return count == taken->number_count;
}

static void close_field(reading *self, field *closed) {
  self->text[self->length] = '\0';
  const char *text = text_trim(self->text);
  char shown[64];
  snprintf(shown, sizeof shown, "%.60s", text);
  /* The other fields only go into the summary. */
  const bool shapes_result =
      closed->is_needed || (closed->section == WIRE && closed->number_count == 3);
  const char *unit = text_trim(self->unit);
  const double scale = scale_of(closed, unit);
  if (closed->number_count == 0)
    snprintf(closed->place, WIRE_TEXT_SIZE, "%.*s", WIRE_TEXT_SIZE - 1, text);
  else if (scale == 0 && shapes_result)
    STOP(self, "<%s> of its <%s> has the unit \"%s\", which does not convert to %s", closed->name,
         section_names[closed->section], unit, closed->unit);
  else if (scale != 0 && !take_numbers(closed, scale, self->text) && shapes_result)
    STOP(self, "<%s> of its <%s> must hold %d finite number%s, not \"%s\"", closed->name,
         section_names[closed->section], closed->number_count, closed->number_count > 1 ? "s" : "",
         shown);
  if (closed->is_found && shapes_result)
    STOP(self, "its <%s> has <%s> twice", section_names[closed->section], closed->name);
  closed->is_found = true;
}

static void XMLCALL end_element(void *user, const char *name) {
  (void)name;
  reading *self = user;
  if (self->open_field && self->depth == self->section_depth + 1) {
    close_field(self, self->open_field);
    self->open_field = NULL;
  }
  if (self->depth-- == self->section_depth)
    self->section = ELSEWHERE;
}

/* Entities could expand without end, and no geometry has them. */
static void XMLCALL start_doctype(void *user, const char *name, const char *system_id,
                                  const char *public_id, int has_declarations) {
  (void)name, (void)system_id, (void)public_id;
  if (has_declarations)
    STOP((reading *)user, "a geometry file may not declare entities or a document type of its own");
}

static isoslab_status check_complete(reading *self) {
  if (!self->has_detector)
    return FAIL_FILE(self->fault, self->path,
                     "it has no <Detector N=\"%d\"> among its %d detectors", self->detector,
                     self->geometry->detector_count);
  for (const field *each = self->fields; each < self->fields + FIELD_COUNT; ++each)
    if (each->is_needed && !each->is_found)
      return FAIL_FILE(self->fault, self->path, "its <%s> lacks <%s>", section_names[each->section],
                       each->name);
  for (int axis = 0; axis < 2; ++axis) {
    const double count = self->pixel_counts[axis];
    if (count < 1 || count > ISOSLAB_MAX_DETECTOR_LENGTH || count != floor(count))
      return FAIL_FILE(self->fault, self->path,
                       "<Npixels> holds %g; it must be a whole number from 1 to %d", count,
                       ISOSLAB_MAX_DETECTOR_LENGTH);
    self->geometry->core.pixel_counts[axis] = (int64_t)count;
  }
  return ISOSLAB_OK;
}

/* `blank` is the parser's state before it has read anything. */
static isoslab_status parse(const reading *blank, const char *bytes, size_t size,
                            const char *encoding) {
  reading self = *blank;
  *self.geometry = (wire_geometry){.core = isoslab_wire_geometry_defaults()};
  list_fields(&self);
  if (!(self.parser = XML_ParserCreate(encoding)))
    return FAIL_MEMORY(self.fault, self.path);
  XML_SetUserData(self.parser, &self);
  XML_SetElementHandler(self.parser, start_element, end_element);
  XML_SetCharacterDataHandler(self.parser, add_text);
  XML_SetStartDoctypeDeclHandler(self.parser, start_doctype);
  if (XML_Parse(self.parser, bytes, (int)size, XML_TRUE) != XML_STATUS_OK)
    STOP(&self, "it is truncated or is not XML: %s on line %lu",
         XML_ErrorString(XML_GetErrorCode(self.parser)),
         (unsigned long)XML_GetCurrentLineNumber(self.parser));
  XML_ParserFree(self.parser);
  return self.has_failed ? ISOSLAB_ERROR_IO : check_complete(&self);
}

/* This also accepts what editors leave: blank lines before the declaration, and a Latin-1 µ in a
 * comment. */
static isoslab_status parse_leniently(const reading *blank, const char *bytes, size_t size) {
  size_t first = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  while (first < size && text_is_blank(bytes[first]))
    ++first;
  const isoslab_status status = parse(blank, bytes + first, size - first, NULL);
  if (status == ISOSLAB_OK)
    return status;
  const isoslab_fault original = *blank->fault;
  const bool is_rescued = parse(blank, bytes + first, size - first, "ISO-8859-1") == ISOSLAB_OK;
  *blank->fault = is_rescued ? (isoslab_fault){ISOSLAB_OK} : original;
  return is_rescued ? ISOSLAB_OK : status;
}

isoslab_status wire_read_geometry(const char *path, int detector, wire_geometry *geometry,
                                  isoslab_fault *fault) {
  input_file file;
  ISOSLAB_TRY(input_open(&file, path, fault));
  const size_t size = file.size;
  char *bytes = size <= ISOSLAB_MAX_GEOMETRY_BYTES ? malloc(size + 1) : NULL;
  isoslab_status status = bytes ? input_read(&file, 0, size, bytes, fault)
                          : size > ISOSLAB_MAX_GEOMETRY_BYTES
                              ? FAIL_LIMIT(fault, path, "a geometry file has at most %d bytes",
                                           ISOSLAB_MAX_GEOMETRY_BYTES)
                              : FAIL_MEMORY(fault, path);
  input_close(&file);
  const reading blank = {.path = path, .detector = detector, .geometry = geometry, .fault = fault};
  if (status == ISOSLAB_OK)
    status = parse_leniently(&blank, bytes, size);
  for (size_t i = 0; i < size && status == ISOSLAB_OK; ++i)
    geometry->hash = (geometry->hash ^ (uint8_t)bytes[i]) * UINT64_C(0x100000001B3);
  free(bytes);
  return status;
}
