<Documentation short_help="Read a slice stack or a volume file."
               long_help="Read any part of a slice stack or a volume file as an image.">
  Reads stacks of pictures, DICOM series, the output of CT scanners, and volume files such as
  TIFF, NIfTI, MRC, NRRD, HDF5 and Zarr. For a volume that does not fit in memory, set VOI or
  Sample Rate, or use Isoslab Contour File.
</Documentation>
@include FileFactProperties.xml@
@include FileProperties.xml@
<PropertyGroup label="Raw Files">
  @xml_names RAW@
</PropertyGroup>
<DoubleVectorProperty name="TimestepValues" information_only="1" repeatable="1">
  <TimeStepsInformationHelper/>
  <Documentation>The times of the steps.</Documentation>
</DoubleVectorProperty>
