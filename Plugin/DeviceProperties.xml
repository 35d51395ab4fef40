<!-- The properties of vtkIsoslabDeviceMacro(). -->
<StringVectorProperty name="AvailableDevices" command="GetAvailableDevices" information_only="1"
                      si_class="vtkSIDataArrayProperty" panel_visibility="never">
  <Documentation>The devices of the server.</Documentation>
</StringVectorProperty>

<StringVectorProperty name="Device" command="SetDevice" number_of_elements="1"
                      default_values="auto">
  <StringListDomain name="devices">
    <RequiredProperties>
      <Property name="AvailableDevices" function="ArrayList"/>
    </RequiredProperties>
  </StringListDomain>
  @xml_help DEVICES.Device@
</StringVectorProperty>

@xml_properties DEVICES@
