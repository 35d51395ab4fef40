#include "common/length_unit.h"

#include "common/errors.h"
#include "common/text.h"
#include "isoslab_units.h"

#define SPELLINGS(prefix) prefix "meter|" prefix "meters|" prefix "metre|" prefix "metres"

/* Picometres are whole numbers, so a ratio is rounded only once. */
static double picometres_in(const char *unit) {
  static const struct {
    const char *names;
    double picometres;
  } units[] = {{"pm|" SPELLINGS("pico"), 1},
               {"\u00c5|\u212b|angstrom|angstroms", 1e2},
               {"nm|" SPELLINGS("nano"), 1e3},
               {"um|\u00b5m|\u03bcm|micron|microns|" SPELLINGS("micro"), 1e6},
               {"mm|" SPELLINGS("milli"), 1e9},
               {"cm|" SPELLINGS("centi"), 1e10},
               {"dm|" SPELLINGS("deci"), 1e11},
               {"m|" SPELLINGS(""), 1e12},
               {"km|" SPELLINGS("kilo"), 1e15},
               {"in|inch|inches", 254e8},
               {"ft|foot|feet", 3048e8}};
  for (size_t i = 0; i < IO_COUNT(units); ++i)
    if (text_is_one_of(unit, units[i].names))
      return units[i].picometres;
  return 0;
}

double length_unit_ratio(const char *from, const char *to) {
  const double divisor = picometres_in(to);
  return divisor > 0 ? picometres_in(from) / divisor : 0;
}

double isoslab_unit_in_metres(const char *unit) {
  return unit ? length_unit_ratio(unit, "m") : 0;
}
