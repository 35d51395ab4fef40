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

@xml_properties DATASET.ArrayComponent@
