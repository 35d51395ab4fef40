#include "platform/text.h"

#include "platform/threads.h"

#include <locale.h>
#include <stdlib.h>

static locale_t c_locale;

/* The GNU C library returns a static object for this locale, so the call cannot fail. */
static void create_c_locale(void) {
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t get_c_locale(void) {
  static isoslab_once once = ISOSLAB_ONCE_INIT;
  isoslab_call_once(&once, create_c_locale);
  return c_locale;
}

void *isoslab_use_c_locale(void) {
  return uselocale(get_c_locale());
}

void isoslab_restore_locale(void *previous) {
  uselocale(previous);
}

double isoslab_strtod(const char *text, char **end) {
  return strtod_l(text, end, get_c_locale());
}
