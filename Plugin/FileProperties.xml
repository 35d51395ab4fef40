<!-- The properties that Isoslab Volume Reader and Isoslab Contour File share. -->
<StringVectorProperty name="FileName" command="AddFileName" clean_command="RemoveAllFileNames"
                      repeat_command="1" number_of_elements="1" animateable="0"
                      panel_visibility="never">
  <FileListDomain name="files"/>
  <Documentation>A volume file, a folder of slices, a glob, or any one slice of a stack. Several
    names are the slices of one stack if they are 2D pictures, and time steps
    otherwise.</Documentation>
</StringVectorProperty>

<IntVectorProperty name="VOI" command="SetVOI" number_of_elements="6"
                   default_values="0 -1 0 -1 0 -1">
  <Documentation>The first and last sample to read along x, y and z. A negative last sample is the
    end of the axis.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="SampleRate" command="SetSampleRate" number_of_elements="3"
                   default_values="1 1 1">
  <Documentation>Reads every nth sample along x, y and z. Samples keep their places in
    space.</Documentation>
</IntVectorProperty>

<DoubleVectorProperty name="Spacing" command="SetSpacing" number_of_elements="3"
                      default_values="0 0 0">
  <Documentation>The distance between the file's samples. All zeros takes it from the
    file.</Documentation>
</DoubleVectorProperty>

<StringVectorProperty name="Unit" command="SetUnit" number_of_elements="1" default_values="">
  <Documentation>The unit of Spacing and Origin, such as um, for the field data's IsoslabUnit. It
    scales nothing. Leave it empty for the file's.</Documentation>
</StringVectorProperty>

<DoubleVectorProperty name="Origin" command="SetOrigin" number_of_elements="3"
                      default_values="0 0 0">
  <Documentation>The position of the file's first sample. All zeros takes it from the
    file.</Documentation>
</DoubleVectorProperty>

<IntVectorProperty name="IgnoreFileOrigin" command="SetIgnoreFileOrigin" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <BooleanDomain name="bool"/>
  <Documentation>Uses Origin even when it is all zeros.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="ReadAsStack" command="SetReadAsStack" number_of_elements="1"
                   default_values="1" panel_visibility="advanced">
  <BooleanDomain name="bool"/>
  <Documentation>Whether a single 2D picture stands for the numbered stack that it is part
    of.</Documentation>
</IntVectorProperty>

<StringVectorProperty name="DatasetName" command="SetDatasetName" number_of_elements="1"
                      default_values="">
  <Documentation>The HDF5 dataset or NetCDF variable. Leave it empty if the file has only one
    volume.</Documentation>
</StringVectorProperty>

<IntVectorProperty name="Channel" command="SetChannel" number_of_elements="1" default_values="-1">
  <IntRangeDomain name="range" min="-1"/>
  <Documentation>The channel to read, from 0. With -1, a file that has several gives an error that
    lists them.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="RawDimensions" command="SetRawDimensions" number_of_elements="3"
                   default_values="0 0 0">
  <Documentation>For a file without a header, its samples along x, y and z. A z of 0 is worked out
    from the file's size, and a z of 1 describes each file of a stack. All zeros for any other
    file.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="RawScalarType" command="SetRawScalarType" number_of_elements="1"
                   default_values="3">
  <EnumerationDomain name="enum">
    <Entry value="15" text="int8"/>
    <Entry value="3" text="uint8"/>
    <Entry value="4" text="int16"/>
    <Entry value="5" text="uint16"/>
    <Entry value="6" text="int32"/>
    <Entry value="7" text="uint32"/>
    <Entry value="16" text="int64"/>
    <Entry value="17" text="uint64"/>
    <Entry value="10" text="float32"/>
    <Entry value="11" text="float64"/>
  </EnumerationDomain>
  <Documentation>The type of a raw file's samples.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="RawBigEndian" command="SetRawBigEndian" number_of_elements="1"
                   default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Whether a raw file stores the most significant byte first.</Documentation>
</IntVectorProperty>

<!-- A double, because the panel has no widget for 64-bit integers. -->
<DoubleVectorProperty name="RawHeaderSize" command="SetRawHeaderSize" number_of_elements="1"
                      default_values="0">
  <DoubleRangeDomain name="range" min="0"/>
  <Documentation>The bytes before a raw file's first sample.</Documentation>
</DoubleVectorProperty>
