#include "vtkIsoslabDistance.h"

#include "common/Arrays.h"
#include "common/Chain.h"
#include "common/Settings.h"
#include "input/Selection.h"
#include "input/SplitInput.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"

#include <vtkCompositeDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <cstring>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;
constexpr int SpeedIndex = 1;

// Neighbours share a slice, as VTK's pieces do. Piece 0 is never empty.
Extent PieceOf(const Extent &whole, int64_t piece, int64_t pieceCount) {
  const int64_t layers = whole.Length(2) - 1;
  const auto cut = [&](int64_t i) {
    return whole.First(2) + (layers * i + pieceCount - 1) / pieceCount;
  };
  return piece > 0 && cut(piece) == cut(piece + 1) ? Extent()
                                                   : whole.With(2, cut(piece), cut(piece + 1));
}

Extent Grown(const Extent &box, const Extent &whole, int margin) {
  return box.IsEmpty() ? box : box.ClippedTo(whole, margin);
}

// ParaView's panel calls no array "None".
const char *SpeedName(vtkAlgorithm &filter) {
  const char *name = filter.GetInputArrayInformation(SpeedIndex)->Get(vtkDataObject::FIELD_NAME());
  return name && *name && std::string(name) != "None" ? name : nullptr;
}

vtkDataArray *FindSpeeds(vtkImageData *image, const char *name) {
  vtkDataArray *speeds = image->GetPointData()->GetArray(name);
  if (!speeds || speeds->GetNumberOfComponents() != 1) {
    Fail("The speeds must be a point array of one component, and the input has none named '", name,
         "'.");
  }
  RequireTuples(speeds, image->GetNumberOfPoints());
  return speeds;
}

// Unless the user asks for a rule, an array with both signs is a level set whose surface is at 0.
isoslab_threshold_rule RuleOf(vtkIsoslabDistance &filter) {
  const isoslab_threshold_rule rule =
      ThresholdRule(filter.GetAutomaticIsovalue(), filter.GetIsovalue());
  const bool isDefault = rule != ISOSLAB_THRESHOLD_GIVEN &&
                         filter.GetAutomaticIsovalue() == vtkIsoslabThresholdRule::UNLESS_GIVEN;
  return isDefault ? ISOSLAB_THRESHOLD_ZERO_OR_AUTO : rule;
}

// The slices `owned` of a slab, as a volume of their own.
isoslab_volume SlicesOf(isoslab_volume slab, const Extent &owned) {
  const int64_t skipped = (owned.First(2) - slab.start[2]) * slab.dims[0] * slab.dims[1];
  slab.samples = static_cast<const char *>(slab.samples) +
                 skipped * slab.component_count * isoslab_type_size(slab.type);
  owned.ToCore(slab.start, slab.dims);
  owned.ToCore(slab.whole_start, slab.whole_dims);
  return slab;
}

// Returns the isovalue. Each sample counts for the threshold on the rank that owns it.
double RunDistanceChain(isoslab_context *context, isoslab_chain chain, const Extent &owned) {
  isoslab_volume slices{};
  isoslab_parts parts = isoslab_parts_defaults();
  if (chain.threshold_rule != ISOSLAB_THRESHOLD_GIVEN) {
    if (!owned.IsEmpty()) {
      slices = SlicesOf(*chain.volume, owned);
      parts.count = 1;
    }
    parts.type = chain.volume->type;
    parts.ranks = chain.distance->ranks;
    parts.user = &slices;
    parts.get = [](void *user, size_t, isoslab_volume *part) {
      *part = *static_cast<isoslab_volume *>(user);
      return ISOSLAB_OK;
    };
    chain.parts = &parts;
  }
  ChainResult result;
  const isoslab_status status = RunChain(context, chain, result);
  if (status != ISOSLAB_OK && std::strstr(isoslab_error(context), "nothing to separate")) {
    Fail("Turn AutomaticIsovalue off and set Isovalue, since none was found: ",
         isoslab_error(context));
  }
  Check(context, status);
  return chain.parts ? result->threshold : chain.distance->isovalue;
}

void SetPoints(isoslab_distance_options &options, const std::vector<double> &points,
               bool areTriangles) {
  options.source = areTriangles ? ISOSLAB_FROM_MESH : ISOSLAB_FROM_POINTS;
  options.points = points.data();
  options.point_count = points.size() / 3;
  options.point_type = ISOSLAB_FLOAT64;
  options.triangle_count = areTriangles ? points.size() / 9 : 0;
}

isoslab_volume GridAround(isoslab_context *context, Surface &surface, double padding,
                          const int dimensions[3]) {
  isoslab_mesh mesh{};
  mesh.points = surface.Points.data();
  mesh.point_count = surface.Points.size() / 3;
  mesh.point_type = ISOSLAB_FLOAT64;
  const int64_t dims[3] = {dimensions[0], dimensions[1], dimensions[2]};
  isoslab_volume grid = isoslab_volume_defaults();
  Check(context, isoslab_grid_around(context, &mesh, padding, dims, &grid));
  return grid;
}

vtkSmartPointer<vtkDataArray> NewField(isoslab_context *context, const isoslab_volume &volume,
                                       const isoslab_distance_options &options,
                                       const Extent &extent) {
  uint64_t needed = 0;
  Check(context, isoslab_distance_field_size(context, &volume, &options, &needed));
  RequireFreeMemory(static_cast<double>(needed), "Use a coarser grid, or more machines.");
  return NamedArray("Distance", VTK_FLOAT, static_cast<vtkIdType>(extent.SampleCount()));
}

} // namespace

vtkStandardNewMacro(vtkIsoslabDistance);

vtkIsoslabDistance::vtkIsoslabDistance() : Padding(ISOSLAB_DEFAULT_PADDING) {
  this->vtkAlgorithm::SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS,
                                             vtkDataSetAttributes::SCALARS);
}

vtkIsoslabDistance::~vtkIsoslabDistance() = default;

void vtkIsoslabDistance::AddSeedPoint(double x, double y, double z) {
  this->SeedPoints.insert(this->SeedPoints.end(), {x, y, z});
  this->Modified();
}

void vtkIsoslabDistance::RemoveAllSeedPoints() {
  this->SeedPoints.clear();
  this->Modified();
}

void vtkIsoslabDistance::SetSpeedArray(const char *name) {
  this->SetInputArrayToProcess(SpeedIndex, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS,
                               name ? name : "");
}

int vtkIsoslabDistance::FillInputPortInformation(int, vtkInformation *info) {
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkPolyData");
  // To refuse it. The pipeline would solve each block by itself.
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
  return 1;
}

int vtkIsoslabDistance::RequestInformation(vtkInformation *, vtkInformationVector **inputVector,
                                           vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  if (!vtkImageData::GetData(inputVector[0])) {
    Extent whole;
    for (size_t axis = 0; axis < 3; ++axis) {
      whole = whole.With(axis, 0, std::max(this->Dimensions[axis], 1) - 1);
    }
    outInfo->Set(Pipeline::WHOLE_EXTENT(), whole.Bounds.data(), 6);
    for (auto *key :
         {vtkDataObject::ORIGIN(), vtkDataObject::SPACING(), vtkDataObject::DIRECTION()}) {
      outInfo->Remove(key); // of an image further upstream
    }
  }
  outInfo->Remove(vtkDataObject::POINT_DATA_VECTOR());
  outInfo->Remove(vtkDataObject::CELL_DATA_VECTOR());
  vtkDataObject::SetActiveAttributeInfo(outInfo, vtkDataObject::FIELD_ASSOCIATION_POINTS,
                                        vtkDataSetAttributes::SCALARS, "Distance", VTK_FLOAT, 1,
                                        -1);
  outInfo->Set(CAN_HANDLE_PIECE_REQUEST(), 1);
  return 1;
}

// Every node may depend on all of the input.
int vtkIsoslabDistance::RequestUpdateExtent(vtkInformation *, vtkInformationVector **inputVector,
                                            vtkInformationVector *outputVector) {
  const Ranks ranks(outputVector->GetInformationObject(0));
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  inInfo->Remove(Pipeline::UPDATE_EXTENT());
  if (const int *whole = inInfo->Get(Pipeline::WHOLE_EXTENT())) {
    inInfo->Set(Pipeline::UPDATE_EXTENT(), whole, 6);
  }
  inInfo->Set(Pipeline::UPDATE_PIECE_NUMBER(), ranks.GetIndex());
  inInfo->Set(Pipeline::UPDATE_NUMBER_OF_PIECES(), ranks.GetCount());
  inInfo->Set(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(), 0);
  return 1;
}

int vtkIsoslabDistance::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                    vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  vtkImageData::GetData(outInfo)->Initialize();
  this->ErrorCode =
      Attempt(this, [&] { this->Solve(vtkDataObject::GetData(inputVector[0]), outInfo); });
  return 1;
}

void vtkIsoslabDistance::Solve(vtkDataObject *input, vtkInformation *outInfo) {
  if (vtkCompositeDataSet::SafeDownCast(input)) {
    Fail("The input is a composite dataset, but distances need a single image or surface. For "
         "surfaces, apply Merge Blocks and Extract Surface first.");
  }
  const Ranks ranks(outInfo);
  const Extent whole(outInfo->Get(Pipeline::WHOLE_EXTENT()));
  const int pieceCount = std::max(outInfo->Get(Pipeline::UPDATE_NUMBER_OF_PIECES()), 1);
  const int ghostLevels = outInfo->Get(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS());
  // A process that is alone solves the whole grid, whichever piece it is asked for.
  const Extent solved = PieceOf(whole, ranks.GetIndex(), ranks.GetCount());
  Extent piece = ranks.GetCount() > 1
                     ? solved
                     : PieceOf(whole, outInfo->Get(Pipeline::UPDATE_PIECE_NUMBER()), pieceCount);
  if (piece.IsEmpty() && pieceCount > ranks.GetCount()) {
    return;
  }
  const Extent stored = Grown(solved, whole, ghostLevels);
  const Extent owned = solved.Last(2) == whole.Last(2)
                           ? solved
                           : solved.With(2, solved.First(2), solved.Last(2) - 1);
  // A rank without slices describes the grid by its first one.
  const Extent needed =
      owned.IsEmpty() ? whole.With(2, whole.First(2), whole.First(2)) : Grown(owned, whole, 1);
  isoslab_context *context = nullptr;
  ranks.Agree([&] { context = this->Engine.Start(); });

  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = this->Mode == MASK ? ISOSLAB_FROM_MASK : ISOSLAB_FROM_LEVEL_SET;
  options.is_unsigned = this->Unsigned;
  options.invert = this->Invert;
  options.exact = this->Exact;
  options.maximum_distance = this->MaximumDistance;
  Surface surface{};
  Slab samples{}, speeds{};
  isoslab_chain chain = isoslab_chain_defaults();
  if (auto *image = vtkImageData::SafeDownCast(input)) {
    const isoslab_volume grid = samples.Volume = SharedGrid(ranks, image, whole);
    if (this->Mode == SEED_POINTS) {
      SetPoints(options, this->SeedPoints, false);
    } else {
      samples = GatherSlab(ranks, image, grid, needed, [&] {
        return SelectOnPoints(*this, image, this->ArrayComponent, "measure from").Array;
      });
      samples.Volume.component = this->ArrayComponent;
      if (this->Mode == LEVEL_SET) {
        chain.threshold_rule = RuleOf(*this);
        options.isovalue = this->Isovalue == vtkIsoslabThresholdRule::NotGiven ? 0 : this->Isovalue;
      }
    }
    if (const char *name = SpeedName(*this)) {
      speeds = GatherSlab(ranks, image, grid, needed, [&] { return FindSpeeds(image, name); });
      options.speed = &speeds.Volume;
    }
  } else {
    if (SpeedName(*this)) {
      Fail("Speeds need an image as the input.");
    }
    surface = GatherSurface(ranks, vtkPolyData::SafeDownCast(input));
    SetPoints(options, surface.Points, surface.HasTriangles);
    samples.Volume = GridAround(context, surface, this->Padding, this->Dimensions);
  }

  isoslab_ranks share = ranks.ForCore();
  share.first_slice = owned.First(2);
  share.slice_count = owned.IsEmpty() ? 0 : owned.Length(2);
  options.ranks = ranks.GetCount() > 1 ? &share : nullptr;
  vtkSmartPointer<vtkDataArray> field;
  ranks.Agree([&] { field = NewField(context, samples.Volume, options, stored); });
  auto *values = static_cast<float *>(field->GetVoidPointer(0));
  const int64_t skipped = (owned.First(2) - stored.First(2)) * stored.Length(0) * stored.Length(1);
  chain.volume = &samples.Volume;
  chain.distance = &options;
  chain.distances = values + skipped;
  const double isovalue = RunDistanceChain(context, chain, owned);
  ranks.Redistribute(stored, owned, values, stored, values, sizeof(float));

  vtkImageData *output = vtkImageData::GetData(outInfo);
  SetImage(samples.Volume, stored, field, output);
  if (pieceCount > 1 && !piece.IsEmpty()) {
    output->Crop(Grown(piece, whole, ghostLevels).Bounds.data());
    if (ghostLevels > 0) {
      output->GenerateGhostArray(piece.Bounds.data());
    }
  }
  RunReport::OfLastCall(context).Report(this, output);
  if (options.source == ISOSLAB_FROM_LEVEL_SET) {
    AddNumbers(output, "IsoslabIsovalue", {isovalue});
  }
}

void vtkIsoslabDistance::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Mode: " << this->Mode << "\n"
     << indent << "Isovalue: " << this->Isovalue << "\n"
     << indent << "AutomaticIsovalue: " << this->AutomaticIsovalue << "\n"
     << indent << "ArrayComponent: " << this->ArrayComponent << "\n"
     << indent << "SeedPoints: " << this->SeedPoints.size() / 3 << "\n"
     << indent << "Dimensions: " << this->Dimensions[0] << " " << this->Dimensions[1] << " "
     << this->Dimensions[2] << "\n"
     << indent << "Padding: " << this->Padding << "\n"
     << indent << "Unsigned: " << this->Unsigned << "\n"
     << indent << "Invert: " << this->Invert << "\n"
     << indent << "Exact: " << this->Exact << "\n"
     << indent << "MaximumDistance: " << this->MaximumDistance << "\n";
  this->Engine.PrintSelf(os, indent);
}
