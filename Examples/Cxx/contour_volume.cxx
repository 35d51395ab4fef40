// Contours a volume file in a VTK pipeline. Any reader or filter of images can feed the contour.
#include <vtkIsoslabContour.h>
#include <vtkIsoslabVolumeReader.h>

#include <vtkAbstractArray.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkPolyData.h>

#include <cstdlib>
#include <iostream>

int main(int argc, char *argv[]) {
  if (argc != 3) {
    std::cerr << "Usage: contour_volume FILE ISOVALUE\n";
    return 2;
  }
  vtkNew<vtkIsoslabVolumeReader> reader;
  reader->SetFileName(argv[1]);

  vtkNew<vtkIsoslabContour> contour;
  contour->SetInputConnection(reader->GetOutputPort());
  contour->SetValue(0, std::atof(argv[2]));
  contour->Update();
  if (reader->GetErrorCode() || contour->GetErrorCode()) {
    return 1;
  }

  vtkPolyData *mesh = contour->GetOutput();
  vtkAbstractArray *device = mesh->GetFieldData()->GetAbstractArray("IsoslabDevice");
  std::cout << mesh->GetNumberOfPoints() << " points and " << mesh->GetNumberOfPolys()
            << " triangles on " << device->GetVariantValue(0).ToString() << "\n";
  return 0;
}
