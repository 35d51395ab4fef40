/* Tags, read from a page's directory in the file. */
#include "volumes/tiff/tiff_page.h"

/* 0 beyond the end of the file. */
static uint64_t integer_at(const tiff_file *file, uint64_t offset, size_t size) {
  uint8_t bytes[8];
  isoslab_fault ignored;
  if (input_read(file->input, offset, size, bytes, &ignored))
    return 0;
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i)
    value = value << 8 | bytes[TIFFIsBigEndian(file->tiff) ? i : size - 1 - i];
  return value;
}

/* An entry has a tag and a type of 2 bytes each, then a count and the values or their offset. */
tiff_array tiff_find_array(const tiff_file *file, int tag) {
  const size_t word = TIFFIsBigTIFF(file->tiff) ? 8 : 4, head = word == 8 ? 8 : 2;
  const uint64_t directory = TIFFCurrentDirOffset(file->tiff);
  uint64_t entry = directory + head;
  for (uint64_t left = integer_at(file, directory, head) & UINT16_MAX; left; --left) {
    if (integer_at(file, entry, 2) == (uint64_t)tag) {
      tiff_array array = {entry + 4 + word, integer_at(file, entry + 4, word),
                          (size_t)TIFFDataWidth((TIFFDataType)integer_at(file, entry + 2, 2))};
      if (!array.item_size || array.count > file->input->size / array.item_size)
        break;
      if (array.count * array.item_size > word)
        array.offset = integer_at(file, array.offset, word);
      return array;
    }
    entry += 4 + 2 * word;
  }
  return (tiff_array){0};
}

uint64_t tiff_array_item(const tiff_file *file, tiff_array array, uint64_t index) {
  return index < array.count
             ? integer_at(file, array.offset + index * array.item_size, array.item_size)
             : 0;
}

const char *tiff_text(const tiff_file *file, uint32_t tag) {
  const char *text = NULL;
  TIFFGetField(file->tiff, tag, &text);
  return text ? text : "";
}
