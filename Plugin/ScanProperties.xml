<!-- The input of a filter that splits a scan into pores and solid, and its threshold. -->
<InputProperty name="Input" command="SetInputConnection">
  <ProxyGroupDomain name="groups">
    <Group name="sources"/>
    <Group name="filters"/>
  </ProxyGroupDomain>
  <DataTypeDomain name="input_type" composite_data_supported="0">
    <DataType value="vtkImageData"/>
  </DataTypeDomain>
  <InputArrayDomain name="input_array" attribute_type="point"/>
  <Documentation>The scan, raw or from Isoslab Prepare.</Documentation>
</InputProperty>

@include ScalarsProperties.xml@

@xml_properties THRESHOLD@

<!-- The default is vtkIsoslabThresholdRule::NotGiven. The panel shows a value that counts. -->
<DoubleVectorProperty name="Threshold" command="SetThreshold" number_of_elements="1"
                      default_values="1e-300">
  <ArrayRangeDomain name="scalar_range">
    <RequiredProperties>
      <Property name="Input" function="Input"/>
      <Property name="SelectInputScalars" function="ArraySelection"/>
    </RequiredProperties>
  </ArrayRangeDomain>
  <Hints>
    <NoDefault/>
    <PropertyWidgetDecorator type="CompositeDecorator">
      <Expression type="or">
        <PropertyWidgetDecorator type="GenericDecorator" mode="visibility"
                                 property="AutomaticThreshold" value="0"/>
        <Expression type="and">
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility"
                                   property="AutomaticThreshold" value="3"/>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility"
                                   property="Threshold" value="1e-300" inverse="1"/>
        </Expression>
      </Expression>
    </PropertyWidgetDecorator>
  </Hints>
  @xml_help THRESHOLD.Threshold@
</DoubleVectorProperty>
