// The peer: VTK's BMP reader, Flying Edges and PLY writer, each with its fastest settings that give
// the same mesh. Prints one JSON object.
#include <vtkBMPReader.h>
#include <vtkFlyingEdges3D.h>
#include <vtkNew.h>
#include <vtkPLYWriter.h>
#include <vtkPolyData.h>
#include <vtkSMPTools.h>
#include <vtkStringArray.h>
#include <vtkVersion.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

static double SecondsToUpdate(vtkAlgorithm *stage) {
  const auto start = std::chrono::steady_clock::now();
  stage->Update();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char **argv) {
  if (argc != 5) {
    fputs("Usage: isoslab_vtk_bmp_to_ply FOLDER SLICE_COUNT ISOVALUE OUT.ply\n", stderr);
    return 2;
  }
  if (!vtkSMPTools::SetBackend("TBB"))
    vtkSMPTools::SetBackend("STDThread");

  vtkNew<vtkStringArray> names;
  for (int z = 0; z < atoi(argv[2]); ++z)
    names->InsertNextValue(std::string(argv[1]) + "/slice" + std::to_string(z) + ".bmp");
  vtkNew<vtkBMPReader> reader;
  reader->SetFileNames(names);
  reader->Allow8BitBMPOn(); // or it expands the palette to RGB

  vtkNew<vtkFlyingEdges3D> contour;
  contour->SetInputConnection(reader->GetOutputPort());
  contour->SetValue(0, atof(argv[3]));
  contour->ComputeNormalsOn();
  contour->ComputeScalarsOff();

  vtkNew<vtkPLYWriter> writer;
  writer->SetInputConnection(contour->GetOutputPort());
  writer->SetFileName(argv[4]);
  writer->SetFileTypeToBinary();

  const double read = SecondsToUpdate(reader);
  const double contoured = SecondsToUpdate(contour);
  const double written = SecondsToUpdate(writer);
  printf("{\"points\": %lld, \"triangles\": %lld, \"stages\": \"VTK %s, %s: read %.2f s, "
         "contour %.2f s, write %.2f s\"}\n",
         static_cast<long long>(contour->GetOutput()->GetNumberOfPoints()),
         static_cast<long long>(contour->GetOutput()->GetNumberOfPolys()),
         vtkVersion::GetVTKVersion(), vtkSMPTools::GetBackend(), read, contoured, written);
  return reader->GetErrorCode() == 0 && writer->GetErrorCode() == 0 ? 0 : 1;
}
