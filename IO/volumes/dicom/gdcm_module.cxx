#include "gdcm_module.h"

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTrace.h>

#include <cstring>

namespace {

bool Decode(gdcm::ImageCodec &&codec, const gdcm_picture &picture, uint8_t *samples) {
  const unsigned dims[] = {picture.width, picture.height, 1};
  const unsigned allocated = 8 * picture.sample_size;
  codec.SetNumberOfDimensions(2);
  codec.SetDimensions(dims);
  codec.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
  codec.SetPixelFormat(
      gdcm::PixelFormat(1, allocated, picture.precision, picture.precision - 1, picture.is_signed));

  gdcm::Fragment fragment;
  fragment.SetByteValue(reinterpret_cast<const char *>(picture.bytes),
                        static_cast<uint32_t>(picture.size));
  gdcm::DataElement packed, decoded;
  packed.SetValue(*new gdcm::SequenceOfFragments); // The element owns it.
  packed.GetSequenceOfFragments()->AddFragment(fragment);

  const size_t size = size_t{picture.width} * picture.height * picture.sample_size;
  const gdcm::ByteValue *value = codec.Decode(packed, decoded) ? decoded.GetByteValue() : nullptr;
  if (!value || value->GetLength() != size + size % 2)
    return false;
  std::memcpy(samples, value->GetPointer(), size);
  return true;
}

bool Silence() {
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  return true;
}

} // namespace

bool isoslab_gdcm_decode(const gdcm_picture *picture, uint8_t *samples) try {
  [[maybe_unused]] static const bool is_silent = Silence();
  if (picture->codec == GDCM_JPEG)
    return (picture->precision <= 8 ? gdcm_decode_jpeg8
            : picture->is_predicted ? gdcm_decode_jpeg16
                                    : gdcm_decode_jpeg12)(picture, samples);
  if (picture->codec == GDCM_JPEG_LS)
    return Decode(gdcm::JPEGLSCodec(), *picture, samples);
  gdcm::JPEG2000Codec codec;
  codec.SetNumberOfThreadsForDecompression(0); // Each frame already has a thread.
  return Decode(std::move(codec), *picture, samples);
} catch (...) {
  return false;
}
