#include "terminal.h"

#include "ranks.h"

#include <inttypes.h>
#include <stdarg.h>

enum { BAR_WIDTH = 40, LABEL_WIDTH = 26, LINE_SIZE = 8192 };
static const double redraw_seconds = 0.1;

static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
static struct {
  double total; /* 0 while there is no bar */
  double done;
  double started_at;
  double drawn_at;
  int drawn_width;
} bar;

static struct {
  int is_on;
  char error[LINE_SIZE], warnings[LINE_SIZE];
} held;

static void erase_bar(void) {
  if (bar.drawn_width > 0)
    fprintf(stderr, "\r%*s\r", bar.drawn_width, "");
  bar.drawn_width = 0;
}

/* A line that wraps could not be drawn over. */
static int bar_width(void) {
  const int columns = isoslab_terminal_width();
  if (columns == 0 || columns > BAR_WIDTH + LABEL_WIDTH)
    return BAR_WIDTH;
  return columns > LABEL_WIDTH ? columns - LABEL_WIDTH : 0;
}

static void draw_bar(double now) {
  const double fraction = bar.done < bar.total ? bar.done / bar.total : 1.0;
  const int width = bar_width();
  char cells[BAR_WIDTH + 1] = "";
  memset(cells, '.', width);
  memset(cells, '#', (size_t)(fraction * width));
  char left[32] = "";
  if (now - bar.started_at > 2.0 && fraction > 0.001) {
    const long seconds = (long)((now - bar.started_at) * (1.0 - fraction) / fraction);
    snprintf(left, sizeof left, "%ld:%02ld left", seconds / 60, seconds % 60);
  }
  bar.drawn_width = fprintf(stderr, "\r[%s] %3d%% %-16s", cells, (int)(100 * fraction), left) - 1;
  bar.drawn_at = now;
}

void progress_start(double total) {
  if (!isoslab_stderr_is_terminal() || total <= 0.0)
    return;
  isoslab_lock(&mutex);
  bar.total = total;
  bar.done = 0.0;
  bar.started_at = isoslab_now();
  draw_bar(bar.started_at);
  isoslab_unlock(&mutex);
}

void progress_advance(double amount) {
  isoslab_lock(&mutex);
  bar.done += amount;
  const double now = isoslab_now();
  const int is_full = bar.done >= bar.total * (1.0 - 1e-9); /* sums of fractions round */
  if (is_full)
    bar.done = bar.total;
  if (bar.total > 0.0 && (is_full || now - bar.drawn_at >= redraw_seconds))
    draw_bar(now);
  isoslab_unlock(&mutex);
}

int progress_follow(void *shown, double fraction) {
  progress_advance(fraction - *(double *)shown);
  *(double *)shown = fraction;
  return !isoslab_is_interrupted() && !ranks_have_failed();
}

int progress_follow_calls(void *shown, double fraction) {
  if (fraction < *(double *)shown)
    *(double *)shown = 0;
  return progress_follow(shown, fraction);
}

void progress_stop(void) {
  isoslab_lock(&mutex);
  erase_bar();
  bar.total = 0.0;
  isoslab_unlock(&mutex);
}

static void print_line(const char *kind, const char *text) {
  erase_bar();
  /* One write, so that the lines of several ranks do not mix. */
  if (rank_count() > 1)
    fprintf(stderr, "isoslab: rank %d: %s: %s\n", rank_index(), kind, text);
  else
    fprintf(stderr, "isoslab: %s: %s\n", kind, text);
}

void say(const char *kind, const char *format, ...) {
  char text[LINE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  isoslab_lock(&mutex);
  char *kept = strcmp(kind, "error") == 0 ? held.error : held.warnings;
  const size_t used = strlen(kept);
  if (!held.is_on)
    print_line(kind, text);
  else if (used == 0 || kept == held.warnings)
    snprintf(kept + used, LINE_SIZE - used, "%s%s", used ? "; " : "", text);
  isoslab_unlock(&mutex);
}

void messages_hold(void) {
  held.is_on = 1;
}

int messages_hold_error(void) {
  return *held.error != '\0';
}

uint64_t messages_warning_hash(void) {
  return hash_text(HASH_START, held.warnings);
}

void messages_release(int with_error, int with_warnings) {
  held.is_on = 0;
  if (with_warnings && *held.warnings)
    print_line("warning", held.warnings);
  if (with_error && *held.error)
    print_line("error", held.error);
  *held.error = *held.warnings = '\0';
}

void show_warning(const isoslab_context *context) {
  if (*isoslab_warning(context))
    warn("%s", isoslab_warning(context));
}

short_text size_for_people(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (; bytes >= 1024.0 && unit + 1 < COUNT_OF(units); ++unit)
    bytes /= 1024.0;
  short_text size;
  snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, bytes, units[unit]);
  return size;
}

short_text count_for_people(uint64_t count) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
  short_text grouped = {""};
  char *out = grouped.text;
  for (int i = 0; i < length; ++i) {
    if (i > 0 && (length - i) % 3 == 0)
      *out++ = ',';
    *out++ = digits[i];
  }
  return grouped;
}
