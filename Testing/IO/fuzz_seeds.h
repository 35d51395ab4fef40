// Small files of the formats of scanners, for the fuzz test.
#ifndef ISOSLAB_TESTING_FUZZ_SEEDS_H
#define ISOSLAB_TESTING_FUZZ_SEEDS_H

#include "source_files.h"

namespace source_test {
using namespace std::string_literals;

struct Seed {
  std::string name, bytes;
  bool needs_every_byte = true;
};

// `kind` is the value's representation, or "" for an implicit one.
inline std::string dicom_start(uint32_t tag, const std::string &kind, uint32_t length) {
  const bool is_long = kind == "SQ" || kind == "OB";
  return little(tag >> 16, 2) + little(tag, 2) + kind + std::string(is_long ? 2 : 0, '\0') +
         little(length, is_long || kind.empty() ? 4 : 2);
}

inline std::string dicom(uint32_t tag, const std::string &kind, const std::string &value) {
  return dicom_start(tag, kind, static_cast<uint32_t>(value.size())) + value;
}

inline std::string dicom_items(uint32_t tag, const std::string &kind,
                               const std::vector<std::string> &items) {
  std::string bytes = dicom_start(tag, kind, ~0u);
  for (const std::string &item : items)
    bytes += dicom(0xfffee000, "", item);
  return bytes + dicom(0xfffee0dd, "", "");
}

// Two frames of 2 x 2 samples.
inline std::string dicom_file(const std::string &syntax, const std::string &rest) {
  const std::string kind = syntax.empty() ? "" : "US";
  return std::string(128, '\0') + "DICM" + dicom(0x00020010, "UI", "1.2.840.10008.1.2" + syntax) +
         dicom(0x00200037, kind, R"(1\0\0\0\1\0 )") + dicom(0x00280008, kind, "2 ") +
         dicom(0x00280010, kind, little(2, 2)) + dicom(0x00280011, kind, little(2, 2)) +
         dicom(0x00280030, kind, R"(1\2 )") + dicom(0x00280100, kind, little(16, 2)) +
         dicom(0x00280101, kind, little(12, 2)) + dicom(0x00281052, kind, "-9") + rest;
}

inline std::vector<Seed> dicom_seeds() {
  const auto at = [](const char *position) {
    return dicom_items(0x00209113, "SQ", {dicom(0x00200032, "DS", position)});
  };
  const auto compressed = [](const char *syntax, const std::string &frame) {
    return dicom_file(syntax, dicom_items(0x7fe00010, "OB", {"", frame, frame}));
  };
  const std::string runs =
      little(2, 4) + little(64, 4) + little(66, 4) + std::string(52, '\0') + "\xfd\1\3wxyz\0"s;
  // One code, for a difference of 0.
  const std::string lossless = "\xff\xd8\xff\xc3\0\x0b\x0c\0\2\0\2\1\1\x11\0\xff\xc4\0\x14\0\1"s +
                               std::string(16, '\0') + "\xff\xda\0\x08\1\1\0\1\0\0\x0f\xff\xd9"s;
  // Runs of zeros.
  const std::string ls =
      "\xff\xd8\xff\xf7\0\x0b\x0c\0\2\0\2\1\1\x11\0\xff\xda\0\x08\1\1\0\0\0\0\xf0\xff\xd9"s;
  // One tile, with an empty packet.
  const std::string square = "\0\0\0\2\0\0\0\2"s + std::string(8, '\0');
  const std::string wavelets = "\xff\x4f\xff\x51\0\x29\0\0"s + square + square +
                               "\0\1\x0b\1\1\xff\x52\0\x0c\0\0\0\1\0\0\4\4\0\1\xff\x5c\0\4\x40\x60"
                               "\xff\x90\0\x0a\0\0\0\0\0\x0f\0\1\xff\x93\0\xff\xd9"s;
  std::vector<Seed> seeds = {
      {"enhanced.dcm",
       dicom_file(".1", dicom_items(0x52009230, "SQ", {at(R"(0\0\2 )"), at(R"(0\1\5 )")}) +
                            dicom(0x7fe00010, "OB", noise(16)))},
      {"dose.dcm",
       dicom_file("", dicom_items(0x00400275, "", {dicom(0x00400007, "", "ab")}) +
                          dicom(0x3004000c, "", R"(0\3 )") + dicom(0x7fe00010, "", noise(16)))},
      {"runs.dcm", compressed(".5", runs)}};
  if (is_built_with("GDCM"))
    seeds.push_back({"lossless.dcm", compressed(".4.70", lossless)});
  if (is_built_with("CHARLS"))
    seeds.push_back({"ls.dcm", compressed(".4.80", ls)});
  if (is_built_with("OPENJPEG"))
    seeds.push_back({"wavelets.dcm", compressed(".4.90", wavelets)});
  return seeds;
}

inline std::string with_fields(size_t size,
                               const std::vector<std::pair<size_t, std::string>> &fields) {
  std::string bytes(size, '\0');
  for (const auto &[offset, value] : fields)
    bytes.replace(offset, value.size(), value);
  return bytes;
}

inline std::vector<Seed> array_seeds() {
  const std::string two = little(0x40000000, 4),
                    lengths = little(2, 4) + little(2, 4) + little(3, 4);
  const std::string dictionary = "{'descr': '<f2', 'fortran_order': False, 'shape': (3, 2, 2), }\n";
  std::vector<Seed> seeds = {
      {"map.mrc", with_fields(1024, {{0, lengths + little(12, 4)},
                                     {28, lengths + two + two + two},
                                     {64, little(2, 4) + little(1, 4) + little(3, 4)},
                                     {208, "MAP "}}) +
                      noise(24)},
      {"array.npy", "\x93NUMPY\1\0"s + little(dictionary.size(), 2) + dictionary + noise(24)}};
  if (is_built_with("NIFTI"))
    seeds.push_back({"head.nii", with_fields(352, {{0, little(348, 4)},
                                                   {40, "\4\0\2\0\2\0\3\0\1\0"s},
                                                   {70, little(4, 2)},
                                                   {112, two + two},
                                                   {252, little(1, 2)},
                                                   {344, "n+1"}}) +
                                     noise(24)});
  return seeds;
}

inline std::vector<Seed> text_seeds() {
  const std::string legacy = "# vtk DataFile Version 3.0\nx\nBINARY\nDATASET STRUCTURED_POINTS\n"
                             "FIELD f 1\nw 1 1 string\n\xc1z\nDIMENSIONS 2 2 3\nSPACING 1 2 3\n";
  std::vector<Seed> seeds = {
      {"runs.am",
       "# AmiraMesh BINARY-LITTLE-ENDIAN 2.1\ndefine Lattice 2 2 3\nParameters {\n"
       "BoundingBox 0 1 0 2 0 3,\n}\nLattice { byte L } @1(HxByteRLE,6)\n@1\n\x09z\x83xyz"},
      {"image.vtk",
       legacy + "POINT_DATA 12\nVECTORS v char\n" + noise(36) +
           "\nSCALARS s short 1\nLOOKUP_TABLE default\n" + noise(24),
       false},
      {"ct.vgi",
       "{volume1}\n[file1]\nSize = 2 1 1\nDatatype = float\nBitsPerElement = 32\n"
       "{volumeprimitive1}\n[geometry]\nresolution = 1 2 3\n",
       false},
      {"ct.xtekct", "[XTekCT]\nProjections=1570\nVoxelSizeX=0.5\nVoxelsX=2\nVoxelsY=2\nVoxelsZ=1"},
      {"ct.pcr",
       "[VolumeData]\nVoxelSizeRec=0.125\nMin=-0.25\nMax=0.75\nVolume_SizeX=2\nVolume_SizeY="
       "2\nVolume_SizeZ=1\nFormat=5",
       false}};
  if (!is_built_with("EXPAT"))
    return seeds;
  const std::string image =
      R"(<ImageData WholeExtent="0 1 0 1 0 2" Spacing="1 2 3"><Piece Extent="0 1 0 1 0 1">)"
      R"(<PointData Scalars="s"><DataArray type="UInt8" Name="s" format=)";
  const std::string second_piece =
      R"(</PointData></Piece><Piece Extent="0 1 0 1 1 2"><PointData><DataArray type="UInt8" )"
      R"(Name="s" format="ascii">1 2 3 4 5 6 7 8</DataArray></PointData></Piece></ImageData>)";
  seeds.push_back({"inline.vti", R"(<VTKFile type="ImageData">)" + image +
                                     R"("binary">CAAAAGFiY2RlZmdo</DataArray>)" + second_piece +
                                     "</VTKFile>"});
  const std::string block = zlib_stream(noise(4)), size = little(block.size(), 4);
  if (is_built_with("ZLIB"))
    seeds.push_back(
        {"blocks.vti", R"(<VTKFile type="ImageData" compressor="vtkZLibDataCompressor">)" + image +
                           R"("appended" offset="0"/>)" + second_piece +
                           R"(<AppendedData encoding="raw">_)" + little(2, 4) + little(4, 4) +
                           little(0, 4) + size + size + block + block});
  return seeds;
}

} // namespace source_test

#endif
