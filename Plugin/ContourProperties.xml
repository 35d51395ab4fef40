<!-- The properties that Isoslab Contour and Isoslab Contour File share. -->
<IntVectorProperty name="AutomaticIsovalue" command="SetAutomaticIsovalue" number_of_elements="1"
                   default_values="0">
  <EnumerationDomain name="enum">
    <Entry value="0" text="Off"/>
    <Entry value="2" text="Auto"/>
    <Entry value="1" text="Otsu"/>
  </EnumerationDomain>
  <Documentation>Contours at a threshold instead of at Isosurfaces. Auto splits the darkest
    population of samples from the rest. Otsu suits two phases of similar size. The field data's
    IsoslabIsovalue tells the threshold.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="ContourLabels" command="SetContourLabels" number_of_elements="1"
                   default_values="0">
  <EnumerationDomain name="enum">
    <Entry value="0" text="None"/>
    <Entry value="1" text="Listed"/>
    <Entry value="2" text="All"/>
  </EnumerationDomain>
  <Documentation>Takes an image's samples as labels, and gives each a closed surface with the cell
    array Label: those listed in Isosurfaces, or all but 0. They must be a point
    array.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="CapBoundaries" command="SetCapBoundaries" number_of_elements="1"
                   default_values="0">
  <EnumerationDomain name="enum">
    <Entry value="0" text="None"/>
    <Entry value="1" text="Above"/>
    <Entry value="2" text="Below"/>
  </EnumerationDomain>
  <Documentation>Closes the phase above or below the isovalue at the volume's faces and along a
    cylinder. The surface is then watertight, and its normals point outwards.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="KeepLargestComponent" command="SetKeepLargestComponent"
                   number_of_elements="1" default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Keeps only the largest connected part of an image's capped phase, or without caps
    of the phase above.</Documentation>
</IntVectorProperty>

<!-- A double, because the panel has no widget for 64-bit integers. -->
<DoubleVectorProperty name="MinimumComponentSize" command="SetMinimumComponentSize"
                      number_of_elements="1" default_values="0">
  <DoubleRangeDomain name="range" min="0"/>
  <Documentation>Drops the connected parts of that phase that have fewer samples.</Documentation>
</DoubleVectorProperty>

<IntVectorProperty name="Connectivity" command="SetConnectivity" number_of_elements="1"
                   default_values="6">
  <EnumerationDomain name="enum">
    <Entry value="6" text="6"/>
    <Entry value="26" text="26"/>
  </EnumerationDomain>
  <Documentation>Whether the samples of a component, a capped phase or a label join by faces alone
    (6), or by edges and corners too (26).</Documentation>
</IntVectorProperty>

<PropertyGroup label="Caps and Components">
  <Property name="CapBoundaries"/>
  <Property name="KeepLargestComponent"/>
  <Property name="MinimumComponentSize"/>
  <Property name="Connectivity"/>
</PropertyGroup>

<IntVectorProperty name="Method" command="SetMethod" number_of_elements="1" default_values="0">
  <EnumerationDomain name="enum">
    <Entry value="0" text="Marching Cubes"/>
    <Entry value="1" text="Marching Tetrahedra"/>
  </EnumerationDomain>
  <Documentation>Marching Cubes gives the points and counts of Flying Edges. Marching Tetrahedra
    splits each cell into tetrahedra first, six to a cube, and gives about three times as many
    triangles.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="ComputeNormals" command="SetComputeNormals" number_of_elements="1"
                   default_values="1">
  <BooleanDomain name="bool"/>
  <Documentation>Adds the point array Normals, for smooth shading. Normals point to lower
    values.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="NormalsMethod" command="SetNormalsMethod" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <EnumerationDomain name="enum">
    <Entry value="0" text="Gradient"/>
    <Entry value="1" text="Faces"/>
  </EnumerationDomain>
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="enabled_state" property="ComputeNormals"
                             value="1"/>
  </Hints>
  <Documentation>Gradient interpolates the volume's central differences. Faces averages the normals
    of the triangles around each point, which unstructured grids always do.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="ComputeGradients" command="SetComputeGradients" number_of_elements="1"
                   default_values="0">
  <BooleanDomain name="bool"/>
  <Documentation>Adds the point array Gradients.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="ComputeScalars" command="SetComputeScalars" number_of_elements="1"
                   default_values="1" panel_visibility="advanced">
  <BooleanDomain name="bool"/>
  <Documentation>Adds each point's isovalue, under the name of the contoured array.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="OutputPointsPrecision" command="SetOutputPointsPrecision"
                   number_of_elements="1" default_values="2" panel_visibility="advanced">
  <EnumerationDomain name="enum">
    <Entry value="0" text="Single"/>
    <Entry value="1" text="Double"/>
    <Entry value="2" text="Same as input"/>
  </EnumerationDomain>
  <Documentation>The type of the coordinates. Same as input is that of the input's points. For an
    image it is single, or double when single could not separate neighbouring
    samples.</Documentation>
</IntVectorProperty>

@DeviceProperties@
<IntVectorProperty name="SlicesPerSlab" command="SetSlicesPerSlab" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <IntRangeDomain name="range" min="0"/>
  <Documentation>An upper bound on the thickness of a slab. 0 is automatic.</Documentation>
</IntVectorProperty>

<!-- A double, because the panel has no widget for 64-bit integers. -->
<DoubleVectorProperty name="MaximumTriangles" command="SetMaximumTriangles" number_of_elements="1"
                      default_values="0" panel_visibility="advanced">
  <DoubleRangeDomain name="range" min="0"/>
  <Documentation>A larger mesh is not made: the error states its true triangle count, over all
    blocks. 0 is no limit.</Documentation>
</DoubleVectorProperty>

<IntVectorProperty name="WideIds" command="SetWideIds" number_of_elements="1" default_values="0"
                   panel_visibility="advanced">
  <BooleanDomain name="bool"/>
  <Documentation>Gives triangles 64-bit point ids. The mesh takes more memory, but ParaView goes
    through it faster.</Documentation>
</IntVectorProperty>

<PropertyGroup label="Device and Limits">
  <Property name="Device"/>
  <Property name="DeviceMemoryBudget"/>
  <Property name="HostMemoryBudget"/>
  <Property name="SlicesPerSlab"/>
  <Property name="MaximumTriangles"/>
  <Property name="WideIds"/>
</PropertyGroup>
