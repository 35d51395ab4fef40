#include "SliderScale.h"

#include <algorithm>
#include <cmath>

namespace isoslab_plugin {
namespace {

// A negative power of ten is inexact, and would give values such as 0.30000000000000004.
double TimesPowerOfTen(double value, int exponent) {
  return exponent < 0 ? value / std::pow(10.0, -exponent) : value * std::pow(10.0, exponent);
}

} // namespace

SliderScale::SliderScale(double least, double greatest) {
  const double step = (greatest - least) / 100;
  if (!std::isnormal(step) || step < 0) {
    return;
  }
  this->Exponent = static_cast<int>(std::floor(std::log10(step)));
  if (this->Exponent >= 0 && least == std::floor(least) && greatest == std::floor(greatest)) {
    this->Offset = 0.5;
  }
  this->First = std::ceil(this->InSteps(least));
  this->Last = static_cast<int>(std::floor(this->InSteps(greatest)) - this->First);
}

double SliderScale::InSteps(double value) const {
  return TimesPowerOfTen(value - this->Offset, -this->Exponent);
}

double SliderScale::ValueAt(int position) const {
  return TimesPowerOfTen(this->First + position, this->Exponent) + this->Offset;
}

int SliderScale::NearestPosition(double value) const {
  const double position = std::round(this->InSteps(value) - this->First);
  return position > 0 ? static_cast<int>(std::min<double>(position, this->Last)) : 0;
}

} // namespace isoslab_plugin
