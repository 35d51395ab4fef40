/* Written by Options/generate.py from Options/declaration.py. Do not edit.
 * Each macro gives rows of a flag table. In the settings' `type`, `path` leads to the members. */
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#pragma once

#define CONTOUR_FLAGS(type, path) \
  {"--iso", NULL, "V[,V...]|auto|otsu", "The isovalues, at or above which a sample is inside, or a rule that finds one.", .take = take_isovalues}, \
  {"--labels", NULL, "L[,L...]|all", "Instead of --iso, gives a closed surface around each label.", .take = take_labels}, \
  {"--cap", NULL, "none|above|below", "Closes the phase above or below the isovalue at the volume's faces; default: none.", .take = note_cap, FLAG_SETS(CHOICE, type, path cap), .expected = "none, above or below", .choices = {{"none", 0}, {"above", 1}, {"below", 2}}}, \
  {"--largest", NULL, NULL, "Keeps only the largest component of the capped phase, else of the one above, or of each label.", FLAG_SETS(SWITCH, type, path largest_component)}, \
  {"--min-size", NULL, "N", "Drops the components of that phase that have fewer samples; default: 0.", FLAG_SETS(COUNT, type, path smallest_component_size), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--connectivity", NULL, "6|26", "Whether the samples of a component, a capped phase or a label join by faces alone (6), or by edges and corners too (26); default: 6.", FLAG_SETS(CHOICE, type, path connectivity), .expected = "6 or 26", .choices = {{"6", 6}, {"26", 26}}}, \
  {"--fill-cavities", NULL, NULL, "Drops the shells that float inside the capped phase, else inside the one above, or inside a label.", FLAG_SETS(SWITCH, type, path fill_cavities)}, \
  {"--smooth-mesh", NULL, "N", "The steps of a smoothing that does not shrink the surface; default: none.", FLAG_SETS(WHOLE, type, path smooth_steps), .expected = "a whole number from 0 to 1000", .least = 0, .most = 1000}, \
  {"--simplify", NULL, "E", "Simplifies the surface within this distance, in voxels; default: none.", FLAG_SETS(NUMBER, type, path simplify), .expected = "a number from 0", .least = 0, .most = INFINITY}, \
  {"--target-triangles", NULL, "N", "Simplifies to at most this many triangles; default: no target.", FLAG_SETS(COUNT, type, path target_triangles), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--patches", NULL, NULL, "Names the patches for a mesher: the wall, and the caps xmin to zmax and cylinder.", FLAG_SETS(SWITCH, type, path with_patches)}, \
  {"--method", NULL, "cubes|tetrahedra", "Marching cubes, or marching tetrahedra with six to a cube; default: cubes.", FLAG_SETS(CHOICE, type, path method), .expected = "cubes or tetrahedra", .choices = {{"cubes", 0}, {"tetrahedra", 1}}}, \
  {"--normals", NULL, "gradient|faces|none", "Point normals from the volume's gradient, or the average of the adjacent triangles'; default: gradient.", FLAG_SETS(CHOICE, type, path normals), .expected = "gradient, faces or none", .choices = {{"gradient", 0}, {"faces", 2}, {"none", 1}}}, \
  {"--output", "-o", "FILE", "The mesh, as .ply, .stl, .obj, .vtp, .glb or .3mf; default: only count.", .take = take_output}

#define PICTURE_FLAGS(type, path) \
  {"--picture", NULL, "OUT.png", "A shaded picture of the surfaces, with or without -o.", .take = take_picture}, \
  {"--size", NULL, "W,H", "The picture's width and height in pixels, each up to 8192; default: 1600,1200.", .take = take_size}, \
  {"--view", NULL, "AZIMUTH,ELEVATION", "Where the camera stands, in degrees; default: 30,25.", .take = take_view}

#define SIMPLIFY_FLAGS(type, path) \
  {"--simplify", NULL, "E", "Simplifies within this distance, in the mesh's units; default: none, or by the mesh's size.", FLAG_SETS(NUMBER, type, path simplify), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--target-triangles", NULL, "N", "Simplifies to at most this many triangles; default: no target.", FLAG_SETS(COUNT, type, path target_triangles), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--smooth-mesh", NULL, "N", "The steps of a smoothing that does not shrink the surface; default: none.", FLAG_SETS(WHOLE, type, path smooth_steps), .expected = "a whole number from 0 to 1000", .least = 0, .most = 1000}, \
  {"--fill-cavities", NULL, NULL, "Drops the closed shells that lie inside another.", FLAG_SETS(SWITCH, type, path fill_cavities)}, \
  {"--patches", NULL, NULL, "Names what lies in a face of the mesh's box xmin to zmax, and the rest wall.", FLAG_SETS(SWITCH, type, path with_patches)}, \
  {"--no-weld", NULL, NULL, "Leaves open borders apart that lie on each other, such as a texture's seams.", .take = take_no_weld}, \
  {"--unit", NULL, "U", "Names the unit of length, such as um, and scales nothing; default: the file's.", .take = take_unit}, \
  {"--output", "-o", "FILE", "The mesh, as .ply, .stl, .obj, .vtp, .glb or .3mf.", .take = take_output}

#define CROP_FLAGS(type, path) \
  {"--crop", NULL, "BORDER|BOX", "Drops a border of N or X,Y,Z samples at both ends of each axis, or keeps the box X0,X1,Y0,Y1,Z0,Z1.", .take = take_crop}

#define PREPARATION_FLAGS(type, path) \
  {"--crop", NULL, "BORDER|BOX", "Drops a border of N or X,Y,Z samples at both ends of each axis, or keeps the box X0,X1,Y0,Y1,Z0,Z1.", .take = take_crop}, \
  {"--downsample", NULL, "N", "Averages cubes of this many samples a side, up to 64; default: 1.", FLAG_SETS(WHOLE, type, path downsample), .expected = "a whole number from 1 to 64", .least = 1, .most = 64}, \
  {"--cylinder", NULL, "auto|CX,CY,R", "Leaves out what lies around a core plug.", .take = take_cylinder}, \
  {"--beam-hardening", NULL, NULL, "Flattens the solid's brightness about the plug's axis.", FLAG_SETS(SWITCH, type, path beam_hardening)}, \
  {"--median", NULL, NULL, "Takes the median of 3x3x3 samples, against speckle.", FLAG_SETS(SWITCH, type, path median)}, \
  {"--smooth", NULL, "SIGMA", "The sigma of a Gaussian in samples, up to 32; default: none.", FLAG_SETS(NUMBER, type, path smooth_sigma), .expected = "a number from 0 to 32", .least = 0, .most = 32}

#define SAVING_FLAGS(type, path) \
  {"--output", "-o", "FILE", "The volume, as .tif, .nrrd, .nii.gz, .zarr, .vti or .raw.", .take = take_output}, \
  {"--iso", NULL, "V|auto|otsu", "Saves the segmentation at this threshold instead of the samples: 255 in the phase, and else 0.", .take = take_iso}, \
  {"--components", NULL, NULL, "Saves a label for each component of the phase, from 1, and else 0.", .take = take_components}, \
  {"--phase", NULL, "above|below", "The side of the threshold to save; default: above.", .take = note_phase, FLAG_SETS(CHOICE, type, path phase), .expected = "above or below", .choices = {{"above", 1}, {"below", 0}}}, \
  {"--largest", NULL, NULL, "Keeps only the largest component of the phase.", .take = note_largest, FLAG_SETS(SWITCH, type, path largest_component)}, \
  {"--min-size", NULL, "N", "Drops the components that have fewer samples; default: 0.", .take = note_size, FLAG_SETS(COUNT, type, path smallest_component_size), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--connectivity", NULL, "6|26", "Whether the samples of a component join by faces alone (6), or by edges and corners too (26); default: 6.", .take = note_connectivity, FLAG_SETS(CHOICE, type, path connectivity), .expected = "6 or 26", .choices = {{"6", 6}, {"26", 26}}}

#define DEVICES_FLAGS(type, path) \
  {"--device", NULL, "D[,D...]|all", "Where the work is done: reference, cpu, cuda[:N], opencl[:N], several between commas, or all; default: auto.", .take = take_devices}, \
  {"--device-memory", NULL, "SIZE", "The most memory to use on each GPU; default: from free memory.", FLAG_SETS(SIZE, type, path device_bytes), .expected = "a size such as 512M or 2G"}, \
  {"--host-memory", NULL, "SIZE", "The most working memory to use in each process; default: from free memory.", FLAG_SETS(SIZE, type, path host_bytes), .expected = "a size such as 512M or 2G"}, \
  {"--threads", NULL, "N", "The cores to use in each process; default: all.", FLAG_SETS(WHOLE, type, path thread_count), .expected = "a whole number from 0 to 1024", .least = 0, .most = 1024}

#define READING_FLAGS(type, path) \
  {"--spacing", NULL, "S|X,Y,Z", "The distance between the file's samples; default: the file's.", .take = take_spacing}, \
  {"--unit", NULL, "U", "Names the unit of length, such as um, and scales nothing; default: the file's.", .take = take_unit}, \
  {"--dataset", NULL, "NAME", "The DICOM series, Zarr level, or array of a file with several; default: the only volume.", FLAG_SETS(TEXT, type, path dataset)}, \
  {"--channel", NULL, "N", "The channel to read, from 0; default: the only one.", .take = take_channel}, \
  {"--dims", NULL, "X,Y,Z", "Reads files without a header as this many samples, x fastest; default: not raw.", .take = take_dims}, \
  {"--type", NULL, "TYPE", "The type of a raw file's samples, from int8 to uint64, float32 or float64; default: uint8.", .take = note_type, FLAG_SETS(CHOICE, type, path raw_type), .expected = "int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32 or float64", .choices = {{"int8", 0}, {"uint8", 1}, {"int16", 2}, {"uint16", 3}, {"int32", 4}, {"uint32", 5}, {"int64", 6}, {"uint64", 7}, {"float32", 8}, {"float64", 9}}}, \
  {"--endian", NULL, "little|big", "The byte order of a raw file; default: little.", .take = note_endian, FLAG_SETS(CHOICE, type, path raw_big_endian), .expected = "little or big", .choices = {{"little", 0}, {"big", 1}}}, \
  {"--offset", NULL, "N", "The bytes before a raw file's first sample; default: 0.", .take = note_offset, FLAG_SETS(COUNT, type, path raw_offset), .expected = "a whole number from 0", .least = 0, .most = INFINITY}

#define STEP_FLAGS(type, path) \
  {"--step", NULL, "N", "Takes only this time step, from 0, of a series or of a file that has several.", .take = take_step}

#define MEASURE_FLAGS(type, path) \
  {"--iso", NULL, "V|auto|otsu", "The threshold: a value, the automatic one or Otsu's; default: auto.", .take = take_iso}, \
  {"--pore", NULL, "below|above", "Which side of the threshold the pores are on.", FLAG_SETS(CHOICE, type, path pore), .expected = "below or above", .choices = {{"below", 0}, {"above", 1}}}, \
  {"--connectivity", NULL, "6|26", "Whether pores join by their faces alone (6), or by edges and corners too (26); default: 6.", FLAG_SETS(CHOICE, type, path connectivity), .expected = "6 or 26", .choices = {{"6", 6}, {"26", 26}}}, \
  {"--no-distances", NULL, NULL, "Skips the wall distances and the tortuosity, which take most of the time.", .take = take_no_distances}, \
  {"--labels", NULL, NULL, "Measures each value of a labelled scan as a phase, instead of pores and solid.", .take = take_phases}, \
  {"--report", NULL, "OUT.html", "Writes a report with the numbers, charts and pictures.", .take = take_report}

#define PORE_SIZES_FLAGS(type, path) \
  {"--pore-sizes", NULL, NULL, "Also measures the local thickness and the drainage curve.", .take = take_pore_sizes}, \
  {"--inlet", NULL, "xmin|xmax|ymin|ymax|zmin|zmax|all", "The face that drainage starts from, or all of them.", .take = take_pore_sizes, FLAG_SETS(CHOICE, type, path inlet), .expected = "xmin, xmax, ymin, ymax, zmin, zmax or all", .choices = {{"xmin", 1}, {"xmax", 2}, {"ymin", 3}, {"ymax", 4}, {"zmin", 5}, {"zmax", 6}, {"all", 7}}}, \
  {"--radius-step", NULL, "S", "The step between the radii that are tried, in voxels; default: 1.0.", .take = take_pore_sizes, FLAG_SETS(NUMBER, type, path radius_step), .expected = "a number from 0.01", .least = 0.01, .most = INFINITY}, \
  {"--surface-tension", NULL, "T", "The liquid's surface tension in N/m; default: 0.485.", .take = take_pore_sizes, FLAG_SETS(NUMBER, type, path surface_tension), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--contact-angle", NULL, "A", "Its contact angle in degrees, which is above 90; default: 140.0.", .take = take_pore_sizes, FLAG_SETS(NUMBER, type, path contact_angle), .expected = "a number from 90 to 180", .least = 90, .most = 180}, \
  {"--thickness", NULL, "FILE", "Writes the local thickness, as float radii, in a volume's format such as .tif, .nrrd or .vti.", .take = take_thickness}

#define FLOW_FLAGS(type, path) \
  {"--iso", NULL, "V|auto|otsu", "The threshold: a value, the automatic one or Otsu's; default: auto.", .take = take_iso}, \
  {"--pore", NULL, "below|above", "Which side of the threshold the pores are on.", FLAG_SETS(CHOICE, type, path pore), .expected = "below or above", .choices = {{"below", 0}, {"above", 1}}}, \
  {"--axes", NULL, "xyz", "The axes to solve along, such as z or xy; default: all, but z alone for a round plug.", .take = take_axes}, \
  {"--only", NULL, "stokes|conduction", "Solves only for the permeability, or only for the formation factor, which is far quicker.", FLAG_SETS(CHOICE, type, path only), .expected = "stokes or conduction", .choices = {{"stokes", 1}, {"conduction", 2}}}, \
  {"--refine", NULL, "N", "Splits each voxel so many ways a side; default: 1.", FLAG_SETS(WHOLE, type, path refine), .expected = "a whole number from 1 to 16", .least = 1, .most = 16}, \
  {"--tolerance", NULL, "T", "How far each result may be from its converged value, as a share of it; default: 0.005.", FLAG_SETS(NUMBER, type, path tolerance), .expected = "a number from 1e-05 to 0.1", .least = 1e-05, .most = 0.1}, \
  {"--max-iterations", NULL, "N", "A solution that needs more iterations is an error; default: automatic.", FLAG_SETS(WHOLE, type, path maximum_iterations), .expected = "a whole number from 0 to 1000000", .least = 0, .most = 1000000}, \
  {"--output", "-o", "FIELDS.vti", "Saves the velocity and the pressure as a VTK image.", .take = take_output}, \
  {"--pressure-drop", NULL, "P", "The drop in pressure from end to end; default: 1.", FLAG_SETS(NUMBER, type, path pressure_drop), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--viscosity", NULL, "MU", "The fluid's viscosity; default: 1.", FLAG_SETS(NUMBER, type, path viscosity), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--report", NULL, "OUT.html", "Writes a page with the numbers, pictures and the convergence.", .take = take_report}

#define START_FLAGS(type, path) \
  {"--iso", NULL, "V|auto|otsu", "The value of an image's level set, below which is inside; default: not set.", .take = take_isovalue}, \
  {"--mask", NULL, NULL, "Measures from the faces of the non-zero voxels, which are inside.", .take = take_mask}, \
  {"--seed", NULL, "X,Y,Z[,T]", "Measures from a point in space, which starts at T or 0, and may be repeated.", .take = take_seed}

#define SPEEDS_FLAGS(type, path) \
  {"--speed", NULL, "FILE", "Gives travel times at these speeds.", .take = take_speed}, \
  {"--speed-dataset", NULL, "NAME", "The speeds' HDF5 dataset or NetCDF variable.", .take = take_speed_dataset}

#define GRID_FLAGS(type, path) \
  {"--padding", NULL, "P", "The room on every side of a surface, as a share of its longest side; default: 0.1.", .take = take_padding}, \
  {"--bounds", NULL, "X0,X1,Y0,Y1,Z0,Z1", "The grid's box instead.", .take = take_bounds}

#define FIELD_FLAGS(type, path) \
  {"--unsigned", NULL, NULL, "Gives no negative values.", FLAG_SETS(SWITCH, type, path is_unsigned)}, \
  {"--invert", NULL, NULL, "Swaps inside and outside.", FLAG_SETS(SWITCH, type, path invert)}, \
  {"--exact", NULL, NULL, "Gives the exact distance to the nearest voxel centre on the other side.", FLAG_SETS(SWITCH, type, path exact)}, \
  {"--max-distance", NULL, "D", "Goes no further than this, which is faster, and gives this value or its negative beyond; default: no limit.", FLAG_SETS(NUMBER, type, path maximum_distance), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--output", "-o", "FILE", "The field, as .nrrd, .tif, .nii.gz, .zarr, .vti, .raw or .nc.", .take = take_output}

#define DEPTHS_FLAGS(type, path) \
  {"--geometry", "-g", "FILE", "The geoN XML file that describes the detector and the wire.", FLAG_SETS(TEXT, type, path geometry)}, \
  {"--detector", "-D", "N", "The number of the scan's detector in the geometry file; default: 0.", FLAG_SETS(WHOLE, type, path reading.detector), .expected = "a whole number from 0 to 255", .least = 0, .most = 255}, \
  {"--output", "-o", "OUT", "A prefix for one file a depth, or a name that ends in .h5 or .hdf5 for a stack.", .take = take_output}, \
  {"--start", "-s", "UM", "The first depth in micrometres; default: 0.", FLAG_SETS(NUMBER, type, path options.start), .expected = "a number", .least = -INFINITY, .most = INFINITY}, \
  {"--end", "-e", "UM", "The last depth in micrometres.", .take = note_end, FLAG_SETS(NUMBER, type, path options.end), .expected = "a number", .least = -INFINITY, .most = INFINITY}, \
  {"--resolution", "-r", "UM", "The step between depths, in micrometres; default: 1.", FLAG_SETS(NUMBER, type, path options.resolution), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--edge", "-w", "leading|trailing|both", "The edge of the wire to use, where the leading one is on the +z side; default: leading.", .take = take_edge}, \
  {"--percent", "-p", "P", "The percentage of the pixels to keep, the brightest of image 1; default: 100.", FLAG_SETS(NUMBER, type, path options.percent), .expected = "a number above 0, up to 100", .least = DBL_TRUE_MIN, .most = 100}, \
  {"--compatible", NULL, NULL, "Gives the numbers of the beamline's program, whose intensities are up to twice too high.", FLAG_SETS(SWITCH, type, path options.compatible)}, \
  {"--type", "-t", "TYPE", "The output's type, such as float32 or uint16; default: by the output's layout.", .take = take_type}, \
  {"--precision", NULL, "auto|float|double", "The precision of the arithmetic; default: auto.", FLAG_SETS(CHOICE, type, path options.precision), .expected = "auto, float or double", .choices = {{"auto", 0}, {"float", 1}, {"double", 2}}}

#define NORMALISING_FLAGS(type, path) \
  {"--monitor", "-n", "NAME", "Names a vector of the scan, such as the ring current, that the images are divided by; default: none.", FLAG_SETS(TEXT, type, path reading.monitor)}, \
  {"--exponent", "-E", "E", "Scales each pixel by its value in image 1 to the minus this power, up to 5, which brings out weak spots; default: no scaling.", FLAG_SETS(NUMBER, type, path options.exponent), .expected = "a number above 0, up to 5", .least = DBL_TRUE_MIN, .most = 5}, \
  {"--threshold", "-T", "T", "For the exponent, values below this count as this; default: automatic.", FLAG_SETS(NUMBER, type, path options.threshold), .expected = "a number above 0", .least = DBL_TRUE_MIN, .most = INFINITY}, \
  {"--cosmic", "-C", NULL, "Removes cosmic rays.", FLAG_SETS(SWITCH, type, path options.remove_cosmic_rays)}

#define BEAMLINE_FLAGS(type, path) \
  {"--input", "-i", "SCAN", "A scan, as if it were named without a flag.", .take = take_scan}, \
  {"--options", "-F", "FILE", "Takes the options of a summary file.", .take = depth_settings_read_summary}, \
  {"--mebibytes", "-m", "N", "As --host-memory, in MiB.", .take = take_mebibytes}, \
  {"--rows", "-R", "N", "The most rows at a time; default: automatic.", FLAG_SETS(COUNT, type, path options.rows_per_chunk), .expected = "a whole number from 1", .least = 1, .most = INFINITY}, \
  {"--cores", "-N", "N", "As --threads; default: all.", FLAG_SETS(WHOLE, type, path resources.thread_count), .expected = "a whole number from 0 to 1024", .least = 0, .most = 1024}, \
  {"--verbose", "-v", "LEVEL", "From 1 on, prints each scan's times to stderr; default: 0.", FLAG_SETS(COUNT, type, path verbosity), .expected = "a whole number from 0 to 3", .least = 0, .most = 3}, \
  {"--first-file", "-f", "N", "Is not used, but must equal --last-file.", FLAG_SETS(COUNT, type, path file_numbers[0]), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--last-file", "-l", "N", "Is not used.", FLAG_SETS(COUNT, type, path file_numbers[1]), .expected = "a whole number from 0", .least = 0, .most = INFINITY}, \
  {"--distortion", "-d", "FILE", "Is not used, as in the beamline's program.", .take = take_distortion}

// NOLINTEND(bugprone-macro-parentheses)
