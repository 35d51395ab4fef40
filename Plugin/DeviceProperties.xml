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
  <Documentation>Where the work is done; the result is the same everywhere. auto takes a GPU if that
    pays, and otherwise all cores (cpu). all is every GPU. Several devices share a wire scan, or a
    contour without preparation, components or labels; other work takes the first. A device chosen
    by name never falls back to another. Python also takes a list such as cuda:0,cuda:1, and cuda or
    opencl without a number, which gives each MPI rank its own GPU.</Documentation>
</StringVectorProperty>

<IntVectorProperty name="DeviceMemoryBudget" command="SetDeviceMemoryBudget" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <IntRangeDomain name="range" min="0"/>
  <Documentation>The most memory to use on each GPU, in MiB. A larger volume goes through in slabs,
    and a larger mesh in batches. 0 is automatic.</Documentation>
</IntVectorProperty>

<IntVectorProperty name="HostMemoryBudget" command="SetHostMemoryBudget" number_of_elements="1"
                   default_values="0" panel_visibility="advanced">
  <IntRangeDomain name="range" min="0"/>
  <Documentation>The most working memory to use, in MiB, not counting the output. Except in
    Isoslab Distance, a larger input that is not loaded yet is read in slabs. 0 is
    automatic.</Documentation>
</IntVectorProperty>
