<!-- The properties that Isoslab Prepare and Isoslab Contour File share. -->
<IntVectorProperty name="UseCropBox" command="SetUseCropBox" number_of_elements="1"
                   default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Keeps only the samples of Crop Box.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="CropBox" command="SetCropBox" number_of_elements="6"
                   default_values="0 0 0 0 0 0">
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="UseCropBox"
                             value="1"/>
  </Hints>
  <Documentation>The first and last index to keep along x, y and z.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="CropBorder" command="SetCropBorder" number_of_elements="3"
                   default_values="0 0 0">
  <Documentation>The samples to take off both ends of x, y and z.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="Downsample" command="SetDownsample" number_of_elements="1"
                   default_values="1">
  <IntRangeDomain name="range" min="1"/>
  <Documentation>Averages cubes of this many samples a side, up to 64.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="Cylinder" command="SetCylinder" number_of_elements="1" default_values="0">
  <EnumerationDomain name="enum">
    <Entry value="0" text="None"/>
    <Entry value="1" text="Manual"/>
    <Entry value="2" text="Automatic"/>
  </EnumerationDomain>
  <Documentation>Leaves out what lies around a core plug along z, which then counts as neither pore
    nor solid. The field data's IsoslabCylinder tells the centre and the radius.</Documentation>
</IntVectorProperty>

<DoubleVectorProperty name="CylinderCenter" command="SetCylinderCenter" number_of_elements="2"
                      default_values="0 0">
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Cylinder"
                             value="1"/>
  </Hints>
  <Documentation>The x and y index of a manual cylinder's axis, before downsampling.</Documentation>
</DoubleVectorProperty>

<DoubleVectorProperty name="CylinderRadius" command="SetCylinderRadius" number_of_elements="1"
                      default_values="0">
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Cylinder"
                             value="1"/>
  </Hints>
  <Documentation>A manual cylinder's radius in samples, before downsampling.</Documentation>
</DoubleVectorProperty>

<IntVectorProperty name="BeamHardening" command="SetBeamHardening" number_of_elements="1"
                   default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Fits the solid's brightness about the plug's axis and flattens it, so that one
    threshold serves the centre and the rim.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="Median" command="SetMedian" number_of_elements="1" default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Takes the median of 3x3x3 samples, against speckle.</Documentation>
</IntVectorProperty>

<DoubleVectorProperty name="SmoothSigma" command="SetSmoothSigma" number_of_elements="1"
                      default_values="0">
  <DoubleRangeDomain name="range" min="0"/>
  <Documentation>The width of a Gaussian in samples, up to 32, against noise and the stair-steps of
    a binary scan. 0 is none.</Documentation>
</DoubleVectorProperty>
