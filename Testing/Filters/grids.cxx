#include "grids.h"

#include <vtkCellArray.h>
#include <vtkCompositeDataIterator.h>
#include <vtkExplicitStructuredGrid.h>
#include <vtkFloatArray.h>
#include <vtkHexahedron.h>
#include <vtkMath.h>
#include <vtkRectilinearGrid.h>
#include <vtkStaticPointLocator.h>
#include <vtkStructuredGrid.h>
#include <vtkUniformGrid.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>

namespace {

vtkSmartPointer<vtkPoints> PointsOf(vtkImageData *image) {
  auto points = vtkSmartPointer<vtkPoints>::New();
  for (vtkIdType i = 0; i < image->GetNumberOfPoints(); ++i) {
    points->InsertNextPoint(image->GetPoint(i));
  }
  return points;
}

DataSet RectilinearOf(vtkImageData *image) {
  vtkNew<vtkFloatArray> axes[3];
  const int *extent = image->GetExtent();
  for (size_t axis = 0; axis < 3; ++axis) {
    for (int i = extent[2 * axis]; i <= extent[2 * axis + 1]; ++i) {
      axes[axis]->InsertNextValue(image->GetOrigin()[axis] + i * image->GetSpacing()[axis]);
    }
  }
  auto grid = vtkSmartPointer<vtkRectilinearGrid>::New();
  grid->SetExtent(image->GetExtent());
  grid->SetXCoordinates(axes[0]);
  grid->SetYCoordinates(axes[1]);
  grid->SetZCoordinates(axes[2]);
  return grid;
}

Grid CellsOf(vtkImageData *image, Kind kind) {
  auto grid = Grid::New();
  grid->SetPoints(PointsOf(image));
  grid->Allocate();
  const vtkIdType layerCells = image->GetNumberOfCells() / (image->GetDimensions()[2] - 1);
  vtkNew<vtkIdList> ids;
  for (vtkIdType cell = 0; cell < image->GetNumberOfCells(); ++cell) {
    image->GetCellPoints(cell, ids);
    vtkIdType *corners = ids->begin();
    std::swap(corners[2], corners[3]);
    std::swap(corners[6], corners[7]);
    if (kind != Kind::Polyhedra && (kind != Kind::Mixed || cell / layerCells % 2 == 0)) {
      grid->InsertNextCell(VTK_HEXAHEDRON, ids);
      continue;
    }
    vtkNew<vtkIdList> faces;
    faces->InsertNextId(6);
    for (int face = 0; face < 6; ++face) {
      faces->InsertNextId(4);
      for (int i = 0; i < 4; ++i) {
        faces->InsertNextId(corners[vtkHexahedron::GetFaceArray(face)[i]]);
      }
    }
    grid->InsertNextCell(VTK_POLYHEDRON, faces);
  }
  return grid;
}

template <typename Structured> vtkSmartPointer<Structured> WithPoints(vtkImageData *image) {
  auto grid = vtkSmartPointer<Structured>::New();
  grid->SetExtent(image->GetExtent());
  grid->SetPoints(PointsOf(image));
  return grid;
}

DataSet StructureOf(vtkImageData *image, Kind kind) {
  if (kind == Kind::Plain || kind == Kind::Uniform) {
    const Image copy = kind == Kind::Plain ? Image::New() : Image::Take(vtkUniformGrid::New());
    copy->CopyStructure(image);
    return copy;
  }
  if (kind == Kind::Explicit) {
    const auto grid = WithPoints<vtkExplicitStructuredGrid>(image);
    grid->SetCells(CellsOf(image, Kind::Hexahedra)->GetCells());
    return grid;
  }
  if (kind == Kind::Curvilinear) {
    return WithPoints<vtkStructuredGrid>(image);
  }
  return kind == Kind::Rectilinear ? RectilinearOf(image) : DataSet(CellsOf(image, kind));
}

// Twice the area long.
Vector WindingOf(vtkPolyData *mesh, vtkIdType triangle) {
  vtkNew<vtkIdList> ids;
  mesh->GetPolys()->GetCellAtId(triangle, ids);
  Vector sides[2];
  for (int i = 0; i < 2; ++i) {
    vtkMath::Subtract(PointOf(mesh, ids->GetId(i + 1)).data(), PointOf(mesh, ids->GetId(0)).data(),
                      sides[i].data());
  }
  Vector normal;
  vtkMath::Cross(sides[0].data(), sides[1].data(), normal.data());
  return normal;
}

// The name of an array of `input` that differs between the two points, or null.
const char *DifferingArray(vtkPolyData *a, vtkIdType i, vtkPolyData *b, vtkIdType j,
                           vtkDataSet *input) {
  for (int index = 0; input && index < input->GetPointData()->GetNumberOfArrays(); ++index) {
    vtkDataArray *source = input->GetPointData()->GetArray(index);
    if (!source || (source->GetDataType() != VTK_FLOAT && source->GetDataType() != VTK_DOUBLE)) {
      continue;
    }
    vtkDataArray *first = a->GetPointData()->GetArray(source->GetName());
    vtkDataArray *second = b->GetPointData()->GetArray(source->GetName());
    for (int c = 0; c < source->GetNumberOfComponents(); ++c) {
      const double *range = source->GetRange(c);
      const double tolerance = 1e-4 * (range[1] - range[0]) + 1e-6 * std::abs(range[1]);
      if (!first || !second ||
          !(std::abs(first->GetComponent(i, c) - second->GetComponent(j, c)) <= tolerance)) {
        return source->GetName();
      }
    }
  }
  return nullptr;
}

testing::AssertionResult Covers(vtkPolyData *cover, vtkPolyData *mesh, vtkDataSet *input,
                                double tolerance) {
  vtkNew<vtkStaticPointLocator> locator;
  locator->SetDataSet(cover);
  locator->BuildLocator();
  vtkNew<vtkIdList> near;
  for (vtkIdType i = 0; i < mesh->GetNumberOfPoints(); ++i) {
    locator->FindPointsWithinRadius(tolerance, PointOf(mesh, i).data(), near);
    const char *problem = "the position";
    for (const vtkIdType *j = near->begin(); problem && j != near->end(); ++j) {
      problem = DifferingArray(mesh, i, cover, *j, input);
    }
    if (problem) {
      return testing::AssertionFailure()
             << problem << " differs at " << testing::PrintToString(PointOf(mesh, i));
    }
  }
  return testing::AssertionSuccess();
}

} // namespace

const char *NameOf(Kind kind) {
  constexpr const char *names[] = {"Plain",    "Uniform",   "Rectilinear", "Curvilinear",
                                   "Explicit", "Hexahedra", "Polyhedra",   "Mixed"};
  return names[static_cast<int>(kind)];
}

DataSet Convert(vtkImageData *image, Kind kind) {
  DataSet data = StructureOf(image, kind);
  data->GetPointData()->ShallowCopy(image->GetPointData());
  data->GetCellData()->ShallowCopy(image->GetCellData());
  return data;
}

Grid ConvertToGrid(vtkImageData *image, Kind kind) {
  return vtkUnstructuredGrid::SafeDownCast(Convert(image, kind));
}

void AddGhosts(vtkImageData *image, int association, int flag, const Field &isFlagged) {
  const auto add = association == vtkDataObject::POINT ? AddPointArray : AddCellArray;
  add(image, vtkNew<vtkUnsignedCharArray>(), vtkDataSetAttributes::GhostArrayName(),
      [&](int x, int y, int z) { return isFlagged(x, y, z) != 0 ? flag : 0; });
}

vtkSmartPointer<vtkContourFilter> MakePeer(vtkDataObject *input, double isovalue) {
  auto peer = vtkSmartPointer<vtkContourFilter>::New();
  peer->SetInputData(input);
  peer->SetValue(0, isovalue);
  peer->ComputeNormalsOff();
  return peer;
}

std::vector<vtkDataObject *> LeavesOf(vtkDataObject *data) {
  auto *blocks = vtkCompositeDataSet::SafeDownCast(data);
  if (!blocks) {
    return {data};
  }
  std::vector<vtkDataObject *> leaves;
  const auto leaf = vtkSmartPointer<vtkCompositeDataIterator>::Take(blocks->NewIterator());
  leaf->SkipEmptyNodesOff();
  for (leaf->InitTraversal(); !leaf->IsDoneWithTraversal(); leaf->GoToNextItem()) {
    leaves.push_back(leaf->GetCurrentDataObject());
  }
  return leaves;
}

double AreaOf(vtkPolyData *mesh) {
  double area = 0;
  for (vtkIdType i = 0; i < mesh->GetNumberOfPolys(); ++i) {
    area += vtkMath::Norm(WindingOf(mesh, i).data()) / 2;
  }
  return area;
}

testing::AssertionResult SamePlaces(vtkPolyData *actual, vtkPolyData *expected, vtkDataSet *input,
                                    double tolerance) {
  if (actual->GetNumberOfPoints() == 0 || expected->GetNumberOfPoints() == 0) {
    return testing::AssertionFailure()
           << actual->GetNumberOfPoints() << " points for " << expected->GetNumberOfPoints();
  }
  if (testing::AssertionResult result = Covers(actual, expected, input, tolerance); !result) {
    return result << ", which is expected";
  }
  return Covers(expected, actual, input, tolerance);
}

testing::AssertionResult FacesAwayFrom(vtkPolyData *mesh, const Vector &centre) {
  const auto isOutward = [&centre](const double *direction, Vector place) {
    vtkMath::Subtract(place.data(), centre.data(), place.data());
    return vtkMath::Dot(direction, place.data()) > 0;
  };
  vtkDataArray *normals = mesh->GetPointData()->GetNormals();
  if (!normals || mesh->GetNumberOfPolys() == 0) {
    return testing::AssertionFailure() << "there are no normals";
  }
  for (vtkIdType i = 0; i < mesh->GetNumberOfPolys(); ++i) {
    if (!isOutward(WindingOf(mesh, i).data(), CentreOf(mesh, i))) {
      return testing::AssertionFailure() << "triangle " << i << " faces inwards";
    }
  }
  for (vtkIdType i = 0; i < mesh->GetNumberOfPoints(); ++i) {
    const double *normal = normals->GetTuple3(i);
    if (!isOutward(normal, PointOf(mesh, i)) || std::abs(vtkMath::Norm(normal) - 1) > 1e-5) {
      return testing::AssertionFailure() << "normal " << i << " is not an outward unit vector";
    }
  }
  return testing::AssertionSuccess();
}
