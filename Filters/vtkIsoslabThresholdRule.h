/**
 * @file    vtkIsoslabThresholdRule.h
 * @brief   the values of AutomaticIsovalue and AutomaticThreshold
 */
#ifndef vtkIsoslabThresholdRule_h
#define vtkIsoslabThresholdRule_h

#include "vtkIsoslabFiltersModule.h"

class VTKISOSLABFILTERS_EXPORT vtkIsoslabThresholdRule {
public:
  enum Rules {
    OFF = 0,         ///< the value that was set
    OTSU = 1,        ///< Otsu's threshold
    AUTO = 2,        ///< between the darkest population of samples and the rest
    UNLESS_GIVEN = 3 ///< for measures and distances: the value if it was set, and else AUTO
  };

  /// A value that was never set. ParaView sends every property, and its states cannot hold NaN.
  static constexpr double NotGiven = 1e-300;
};

#endif
