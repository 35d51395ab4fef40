<!-- What the two readers tell of a file before Apply. -->
<IntVectorProperty name="FileDimensions" command="GetFileDimensions" information_only="1"
                   number_of_elements="3" default_values="0 0 0" panel_visibility="default">
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="FileDimensions"
                             value="0" inverse="1"/>
    <!-- This never holds. ParaView would otherwise let whole numbers be edited. -->
    <PropertyWidgetDecorator type="GenericDecorator" mode="enabled_state" property="FileMayBeRaw"
                             value="-1"/>
  </Hints>
  <Documentation>The file's samples along x, y and z; 0 if it cannot be read yet.</Documentation>
</IntVectorProperty>
<DoubleVectorProperty name="FileSpacing" command="GetFileSpacing" information_only="1"
                      number_of_elements="3" default_values="0 0 0" panel_visibility="default">
  <Hints>
    <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="FileSpacing"
                             value="0" inverse="1"/>
  </Hints>
  <Documentation>The distance between the file's samples; 0 once Spacing replaces it.</Documentation>
</DoubleVectorProperty>
<IntVectorProperty name="FileMayBeRaw" command="GetFileMayBeRaw" information_only="1"
                   number_of_elements="1" default_values="1" panel_visibility="never">
  <Documentation>0 if the file describes itself. The panel then has no raw fields.</Documentation>
</IntVectorProperty>
