// Pictures as data: URLs, read back by libpng.
#include "sink_support.h"

#include <png.h>

namespace sink_testing {
namespace {

std::vector<uint8_t> FromBase64(const std::string &text) {
  const std::string digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<uint8_t> bytes;
  for (size_t bit = 0; bit + 8 <= 6 * std::min(text.find('='), text.size()); bit += 8) {
    const size_t pair = digits.find(text[bit / 6]) << 6 | digits.find(text[bit / 6 + 1]);
    bytes.push_back(static_cast<uint8_t>(pair >> (4 - bit % 6)));
  }
  return bytes;
}

using PictureUrl = InFolder;

TEST_F(PictureUrl, HoldsThePalettesColours) {
  constexpr uint32_t width = 101, height = 67;
  std::mt19937 random(1);
  std::vector<uint8_t> pixels(size_t{width} * height), palette(size_t{3} * 256);
  std::generate(pixels.begin(), pixels.end(), std::ref(random));
  std::generate(palette.begin(), palette.end(), std::ref(random));
  FILE *stream = fopen(Path("url").c_str(), "w");
  ASSERT_NE(stream, nullptr);
  EXPECT_EQ(isoslab_print_picture_url(stream, pixels.data(), 0, 1, palette.data()),
            ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_print_picture_url(stream, pixels.data(), width, height, palette.data()),
            ISOSLAB_OK);
  fclose(stream);

  const std::string url = Contents("url"), prefix = "data:image/png;base64,";
  ASSERT_EQ(url.substr(0, prefix.size()), prefix);
  const std::vector<uint8_t> png = FromBase64(url.substr(prefix.size()));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_memory(&image, png.data(), png.size()));
  ASSERT_EQ(std::make_pair(image.width, image.height), std::make_pair(width, height));
  image.format = PNG_FORMAT_RGBA;
  std::vector<uint8_t> found(4 * pixels.size()), expected;
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, found.data(), 0, nullptr));
  for (const size_t value : pixels) {
    expected.insert(expected.end(), palette.data() + 3 * value, palette.data() + 3 * value + 3);
    expected.push_back(value ? 255 : 0);
  }
  EXPECT_EQ(found, expected);
}

} // namespace
} // namespace sink_testing
