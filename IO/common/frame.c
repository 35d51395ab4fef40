#include "common/frame.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

/* NRRD lets the words of a name be joined by hyphens, by blanks or by nothing. */
static const char *abbreviate(const char *space) {
  static const char *const names[][2] = {{"RAS", "rightanteriorsuperior"},
                                         {"LAS", "leftanteriorsuperior"},
                                         {"LPS", "leftposteriorsuperior"}};
  char joined[32] = "";
  for (size_t length = 0; *space && length + 1 < sizeof joined; ++space)
    if (*space != '-' && *space != ' ')
      joined[length++] = *space;
  for (size_t i = 0; i < sizeof names / sizeof names[0]; ++i)
    if (text_equal(joined, names[i][0]) || text_starts_with(joined, names[i][1]))
      return names[i][0];
  return "";
}

/* Unicode has two signs each for the micro prefix and the angstrom. */
static void spell_unit(const char *unit, char word[FRAME_UNIT_SIZE]) {
  static const char *const spellings[][2] = {
      {"\xC2\xB5", "u"}, {"\xCE\xBC", "u"}, {"\xC3\x85", "angstrom"}, {"\xE2\x84\xAB", "angstrom"}};
  const char *start = "";
  for (size_t i = 0; i < sizeof spellings / sizeof spellings[0] && !*start; ++i)
    if (strncmp(unit, spellings[i][0], strlen(spellings[i][0])) == 0) {
      start = spellings[i][1];
      unit += strlen(spellings[i][0]);
    }
  int is_plain = snprintf(word, FRAME_UNIT_SIZE, "%s%s", start, unit) < FRAME_UNIT_SIZE;
  for (const char *c = word; *c; ++c)
    is_plain &= *c >= ' ' && *c <= '~' && !strchr("\"\\=", *c);
  if (!is_plain)
    *word = '\0';
}

frame_words frame_describe(const char *space, const char *unit) {
  frame_words words = {.title = ""};
  snprintf(words.space, sizeof words.space, "%s", abbreviate(space ? space : ""));
  char word[FRAME_UNIT_SIZE];
  spell_unit(unit ? unit : "", word);
  snprintf(words.unit, sizeof words.unit, "%s", word);
  /* 3D Slicer looks for exactly this text, and assumes LPS for a file without it. */
  snprintf(words.title, sizeof words.title, "Isoslab%s%s%s%s", *words.space ? " SPACE=" : "",
           words.space, *word ? " UNIT=" : "", word);
  return words;
}

const char *frame_spell_space(const char *space) {
  return text_equal(space, "RAS")   ? "right-anterior-superior"
         : text_equal(space, "LAS") ? "left-anterior-superior"
         : text_equal(space, "LPS") ? "left-posterior-superior"
                                    : "";
}
