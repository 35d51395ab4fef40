<!-- The point array that a filter of images works on. Its Input needs an InputArrayDomain. -->
<StringVectorProperty name="SelectInputScalars" label="Scalars" command="SetInputArrayToProcess"
                      number_of_elements="5" element_types="0 0 0 0 2" animateable="0">
  <ArrayListDomain name="array_list" attribute_type="Scalars">
    <RequiredProperties>
      <Property name="Input" function="Input"/>
    </RequiredProperties>
  </ArrayListDomain>
  <Documentation>The point array to work on.</Documentation>
</StringVectorProperty>

<IntVectorProperty name="ArrayComponent" command="SetArrayComponent" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <IntRangeDomain name="range" min="0"/>
  <Documentation>The component to work on, if the array has several.</Documentation>
</IntVectorProperty>
