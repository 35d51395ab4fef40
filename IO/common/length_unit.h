/* Units of length, in the spellings that files have for them. */
#ifndef ISOSLAB_IO_LENGTH_UNIT_H
#define ISOSLAB_IO_LENGTH_UNIT_H

/* How many of the unit `to` make one `from`; 0 unless both are known units of length. */
double length_unit_ratio(const char *from, const char *to);

#endif
