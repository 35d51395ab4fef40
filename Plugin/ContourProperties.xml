<!-- The properties that Isoslab Contour and Isoslab Contour File share. -->
@xml_properties LEVELS LABELS COMPONENTS@
<PropertyGroup label="Caps and Components">
  @xml_names COMPONENTS@
</PropertyGroup>

@xml_properties FINISHING@
<PropertyGroup label="Finishing">
  @xml_names FINISHING@
</PropertyGroup>

@xml_properties METHOD ARRAYS@

@include DeviceProperties.xml@
@xml_properties LIMITS@
<PropertyGroup label="Device and Limits">
  @xml_names DEVICES LIMITS@
</PropertyGroup>
