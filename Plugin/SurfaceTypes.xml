<!-- Adds Isoslab's entries to a list of representations. They have the properties of Surface. -->
<RepresentationType subproxy="IsoslabSurface" subtype="Surface" text="Isoslab Surface"/>
<RepresentationType subproxy="IsoslabSurface" subtype="Surface With Edges"
                    text="Isoslab Surface With Edges"/>
<SubProxy>
  <Proxy name="IsoslabSurface" proxygroup="representations"
         proxyname="IsoslabSurfaceRepresentation"/>
  <ShareProperties subproxy="SurfaceRepresentation">
    <Exception name="Input"/>
    <Exception name="Visibility"/>
    <Exception name="Representation"/>
  </ShareProperties>
  <ExposedProperties>
    <Property name="IsoslabDrawnBy"/>
  </ExposedProperties>
</SubProxy>
