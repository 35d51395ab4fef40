// Gives the positions of a slider round values within a range.
#ifndef isoslab_plugin_SliderScale_h
#define isoslab_plugin_SliderScale_h

namespace isoslab_plugin {

/// Has from 100 to 1000 steps of a power of ten. If the ends and the step are whole, as they are
/// for most scans, the values lie halfway between whole numbers, where no sample equals them.
class SliderScale {
public:
  SliderScale() = default;
  SliderScale(double least, double greatest);

  /// The last position; the first is 0. It is 0 if the range is empty or not finite.
  int GetLast() const { return this->Last; }
  double ValueAt(int position) const;
  int NearestPosition(double value) const;

private:
  double InSteps(double value) const;

  int Exponent = 0; // of the step
  double Offset = 0;
  double First = 0; // in steps
  int Last = 0;
};

} // namespace isoslab_plugin

#endif
