<!-- The properties that Isoslab Volume Reader and Isoslab Contour File share. -->
<StringVectorProperty name="FileName" command="AddFileName" clean_command="RemoveAllFileNames"
                      repeat_command="1" number_of_elements="1" animateable="0"
                      panel_visibility="never">
  <FileListDomain name="files"/>
  @xml_help FILES.FileName@
</StringVectorProperty>

@xml_properties VOLUME RAW@
