get_target_property(has_wire_scans isoslab_io ISOSLAB_HAS_WIRE_SCANS)
foreach(case Errors SampleScan)
  isoslab_add_pvpython_test(wire_scan ${case} NEEDS has_wire_scans)
endforeach()
