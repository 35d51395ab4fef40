/**
 * @class   vtkIsoslabDistance
 * @brief   the distance or travel time from a level set, a mask, a surface or points
 *
 * The output is an image with the float point array Distance, which is negative inside. It has the
 * same bytes on every device, under every budget and on any number of ranks. Walls, and what they
 * cut off, are infinite unless there is a MaximumDistance.
 *
 * An image input keeps its grid. SetInputArrayToProcess() chooses its point array: index 0 is the
 * level set or mask, by default the active scalars, and index 1 the optional speeds. Hidden points
 * count as any other.
 *
 * A vtkPolyData input gets a grid of Dimensions nodes around it. Its polygons and strips must
 * enclose a volume unless Unsigned is on. If it has only points, they are seeds. The grid's origin
 * and spacing are known only once the filter has run.
 *
 * The ranks of the global controller share the grid in slabs along z, however the input is split.
 * All must update together. Each holds all of a surface. If the pieces are not those ranks, each is
 * cut from a solution of the whole grid. A composite input is an error.
 *
 * @sa vtkIsoslabDevice.h vtkIsoslabContour
 */
#ifndef vtkIsoslabDistance_h
#define vtkIsoslabDistance_h

#include "vtkIsoslabDevice.h"
#include "vtkIsoslabThresholdRule.h"

#include <vtkImageAlgorithm.h>

#include <vector>

class VTKISOSLABFILTERS_EXPORT vtkIsoslabDistance : public vtkImageAlgorithm {
public:
  static vtkIsoslabDistance *New();
  vtkTypeMacro(vtkIsoslabDistance, vtkImageAlgorithm);
  void PrintSelf(ostream &os, vtkIndent indent) override;

  enum Modes {
    LEVEL_SET = 0,  ///< where the array crosses Isovalue; below it is inside
    MASK = 1,       ///< the faces of the non-zero voxels, which are inside
    SEED_POINTS = 2 ///< the points given to AddSeedPoint()
  };

  ///@{
  /// What to measure from in an image. LEVEL_SET by default.
  vtkSetClampMacro(Mode, int, LEVEL_SET, SEED_POINTS);
  vtkGetMacro(Mode, int);
  void SetModeToLevelSet() { this->SetMode(LEVEL_SET); }
  void SetModeToMask() { this->SetMode(MASK); }
  void SetModeToSeedPoints() { this->SetMode(SEED_POINTS); }
  vtkSetMacro(Isovalue, double);
  vtkGetMacro(Isovalue, double);
  vtkSetMacro(ArrayComponent, int);
  vtkGetMacro(ArrayComponent, int);
  void AddSeedPoint(double x, double y, double z);
  void RemoveAllSeedPoints();
  ///@}

  /// Gives travel times at the speeds in this point array, where 0 is a wall. Null is none.
  void SetSpeedArray(const char *name);

  ///@{
  /// The grid around a surface: its nodes along each axis (64), and the room on every side as a
  /// share of the surface's longest side (0.1).
  vtkSetVector3Macro(Dimensions, int);
  vtkGetVector3Macro(Dimensions, int);
  vtkSetMacro(Padding, double);
  vtkGetMacro(Padding, double);
  ///@}

  ///@{
  /// Unsigned gives no negative values, and Invert swaps inside and outside. Both are off.
  vtkSetMacro(Unsigned, bool);
  vtkGetMacro(Unsigned, bool);
  vtkBooleanMacro(Unsigned, bool);
  vtkSetMacro(Invert, bool);
  vtkGetMacro(Invert, bool);
  vtkBooleanMacro(Invert, bool);
  ///@}

  ///@{
  /// For a level set or a mask without speeds: the exact distance to the nearest voxel centre on
  /// the other side, or with Unsigned to the nearest one inside. Off by default.
  vtkSetMacro(Exact, bool);
  vtkGetMacro(Exact, bool);
  vtkBooleanMacro(Exact, bool);
  ///@}

  ///@{
  /// Goes no further than this, and gives this beyond. 0 (default) is no limit.
  vtkSetMacro(MaximumDistance, double);
  vtkGetMacro(MaximumDistance, double);
  ///@}

  vtkIsoslabDeviceMacro();

  ///@{
  /// A vtkIsoslabThresholdRule. Under UNLESS_GIVEN (default), an Isovalue that was never set is 0
  /// for an array with both signs, and else automatic. The field data's IsoslabIsovalue tells it.
  vtkSetMacro(AutomaticIsovalue, int);
  vtkGetMacro(AutomaticIsovalue, int);
  void SetAutomaticIsovalueToAuto() { this->SetAutomaticIsovalue(vtkIsoslabThresholdRule::AUTO); }
  ///@}

  vtkIsoslabDistance(const vtkIsoslabDistance &) = delete;
  void operator=(const vtkIsoslabDistance &) = delete;

protected:
  vtkIsoslabDistance();
  ~vtkIsoslabDistance() override;

  int FillInputPortInformation(int port, vtkInformation *info) override;
  int RequestInformation(vtkInformation *, vtkInformationVector **,
                         vtkInformationVector *) override;
  int RequestUpdateExtent(vtkInformation *, vtkInformationVector **,
                          vtkInformationVector *) override;
  int RequestData(vtkInformation *, vtkInformationVector **, vtkInformationVector *) override;

private:
  void Solve(vtkDataObject *input, vtkInformation *outInfo);

  int Mode = LEVEL_SET;
  double Isovalue = vtkIsoslabThresholdRule::NotGiven;
  int ArrayComponent = 0;
  std::vector<double> SeedPoints;
  int Dimensions[3] = {64, 64, 64};
  double Padding;
  bool Unsigned = false;
  bool Invert = false;
  bool Exact = false;
  double MaximumDistance = 0;
  int AutomaticIsovalue = vtkIsoslabThresholdRule::UNLESS_GIVEN;
};

#endif
