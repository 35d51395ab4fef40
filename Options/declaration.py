"""Every option of the command, the Python package, the VTK classes and the ParaView plugin.

model.py explains the fields, and generate.py makes the front ends' parts from them. The order of a
list is that of the panel, of --help and of the docs.
"""

from __future__ import annotations

from itertools import product

from model import Choice, Option, enabled_if, hidden_for_scalars, hidden_if, shown_for, shown_if

# fmt: off

# ---- Contouring. The members are those of isoslab_contour_options. ----

RULES = [Choice(0, label="Off"), Choice(2, label="Auto"), Choice(1, label="Otsu")]
NEIGHBOURS = [Choice(6, "6", "6"), Choice(26, "26", "26")]
ABOUT_RULES = (
    "`Auto` splits the darkest population of samples from the rest, and `Otsu`, or 1, suits two "
    "phases of similar size.")

DATASET = [
    Option("other", None, "The array to contour. A cell array is first averaged onto the points, "
           "as by Cell Data to Point Data, but [across blocks, levels and ranks](cell-arrays.md).",
           meaning="the active scalars", property="ContourBy", has_own_xml=True),
    # The panel finds the array's range by these numbers: that of each component, or the magnitude's.
    Option("choice", 0, "Whether a vector is contoured by one component or by its length, whose "
           "array is `NAME_Magnitude`. It has no effect on scalars.",
           choices=[Choice(0, label="Component", vtk_value=-1),
                    Choice(1, label="Magnitude", vtk_value=2**31 - 1)],
           property="VectorMode", hints=hidden_for_scalars("SelectInputScalars")),
    Option("whole", 0, "The component to work on, if the array has several.",
           least=0, property="ArrayComponent", is_advanced=True),
    Option("switch", True, "Interpolates the other point arrays onto the surface and copies the "
           "cell arrays, so that it can be coloured by them.",
           property="InterpolateAttributes", is_advanced=True),
]

LEVELS = [
    Option("other", None, "The isovalues; a sample is inside when it is at least the isovalue.",
           meaning="the middle of the range", property="Isosurfaces", has_own_xml=True,
           keyword="level",
           keyword_note='One number or several, or a [threshold](measure.md): `"auto"` or '
           '`"otsu"`.'),
    Option("other", None, "The isovalues, at or above which a sample is inside, or a rule that "
           "finds one. Surfaces share one pass and follow each other in the order given, and the "
           "flag may be repeated. `auto` is the [threshold](measure.md) between the darkest "
           "population of the prepared volume and the rest, for each step of a series; with "
           "nothing to separate it is an error. `otsu` suits two phases of similar size.",
           flag="--iso V[,V...]|auto|otsu", take="take_isovalues"),
    Option("choice", 0, "Contours at a [threshold](measure.md) instead of at `Isosurfaces`. "
           f"{ABOUT_RULES} The field data's `IsoslabIsovalue` tells the threshold.",
           choices=RULES, property="AutomaticIsovalue"),
]

LABELS = [
    Option("other", None, "Instead of `--iso`, gives a closed surface around each label. `all` is "
           "every value but 0. Labels span the samples' whole type.",
           flag="--labels L[,L...]|all", take="take_labels"),
    Option("switch", False, "`level` lists labels, by default all but 0, and each gets a closed "
           "surface; an empty list gives none. `mesh.labels` has each triangle's, as int32 unless "
           "one needs 64 bits.",
           member="by_label", keyword="by_label"),
    Option("choice", 0, "Takes an image's point array as labels: those listed in `Isosurfaces`, or "
           "all but 0. Each gets a closed surface with the cell array `Label`, of 64 bits if a "
           "label needs them. Only `All` reaches labels beyond 2^53.",
           choices=[Choice(0, "", "None", "NO_LABELS"), Choice(1, "", "Listed", "LISTED_LABELS"),
                    Choice(2, "", "All", "ALL_LABELS")],
           property="ContourLabels", enum="Labels"),
]

COMPONENTS = [
    Option("choice", 0, "Closes the phase above or below the isovalue at the volume's faces. It is "
           "also closed along a cylinder or hidden cells, and its normals point outwards.",
           choices=[Choice(0, "none", "None", "CAP_NONE"), Choice(1, "above", "Above", "CAP_ABOVE"),
                    Choice(2, "below", "Below", "CAP_BELOW")],
           member="cap", flag="--cap", take="note_cap", keyword="cap", property="CapBoundaries",
           enum="Caps"),
    Option("switch", False, "Keeps only the largest component of the capped phase, else of the one "
           "above, or of each label.",
           member="largest_component", flag="--largest", keyword="largest_component",
           property="KeepLargestComponent"),
    Option("count", 0, "Drops the components of that phase that have fewer samples.",
           least=0, member="smallest_component_size", flag="--min-size N",
           keyword="smallest_component_size", property="MinimumComponentSize"),
    Option("choice", 6, "Whether the samples of a component, a capped phase or a label join by "
           "faces alone (6), or by edges and corners too (26).",
           choices=NEIGHBOURS, member="connectivity", flag="--connectivity", keyword="connectivity",
           property="Connectivity"),
]

FINISHING = [
    Option("switch", False, "Drops the shells that float inside the capped phase, else inside the "
           "one above, or inside a label.",
           member="fill_cavities", flag="--fill-cavities", keyword="fill_cavities",
           property="FillCavities"),
    Option("whole", 0, "The steps of a smoothing that does not shrink the surface. It comes before "
           "simplifying, and moves no point by more than a voxel. 20 steps remove the stairs of a "
           "binary scan.",
           meaning="none", least=0, most=1000, member="smooth_steps", flag="--smooth-mesh N",
           keyword="smooth_mesh", property="SmoothMesh"),
    Option("number", 0, "[Simplifies](finishing.md) the surface within this distance, in voxels. "
           "A voxel is an image's smallest spacing, and on other grids 1. The topology stays, and "
           "no triangle comes to cross another.",
           meaning="none", least=0, member="simplify", flag="--simplify E", keyword="simplify",
           property="Simplify", is_clamped=False,
           property_note="The field data's `IsoslabErrorBound` tells the distance reached."),
    Option("count", 0, "Simplifies to at most this many triangles. It is an error if the topology, "
           "or a distance that is given too, needs more.",
           meaning="no target", least=0, member="target_triangles", flag="--target-triangles N",
           keyword="target_triangles", property="TargetTriangles"),
    Option("switch", False, "Names the [patches](finishing.md#patches) for a mesher: the `wall`, and "
           "the caps `xmin` to `zmax` and `cylinder`.",
           member="with_patches", flag="--patches", keyword="patches", property="Patches",
           keyword_note="`mesh.patches` has each triangle's index in `isoslab.PATCHES`.",
           property_note="The cell array `Patch` has their numbers, 0 to 7 in that order."),
]

METHOD = [
    Option("choice", 0, "Marching cubes, or marching tetrahedra with six to a cube. Cubes give the "
           "points and counts of Flying Edges, and tetrahedra about three times as many triangles.",
           choices=[Choice(0, "cubes", "Marching Cubes", "MARCHING_CUBES"),
                    Choice(1, "tetrahedra", "Marching Tetrahedra", "MARCHING_TETRAHEDRA")],
           member="method", flag="--method", keyword="method", property="Method", enum="Methods",
           keyword_note='`"lewiner"` and `"lorensen"` both mean `"cubes"`.'),
]

ARRAYS = [
    Option("choice", 0, "Point normals from the volume's gradient, or the average of the adjacent "
           "triangles'.",
           choices=[Choice(0, "gradient"), Choice(2, "faces"), Choice(1, "none")],
           member="normals", flag="--normals", keyword="normals"),
    Option("switch", True, "Adds the point array `Normals`, for smooth shading. They point to "
           "lower values.",
           property="ComputeNormals", is_inherited=True),
    Option("choice", 0, "`Gradient` interpolates the volume's central differences. `Faces` "
           "averages the normals of the adjacent triangles, which unstructured grids always do.",
           choices=[Choice(0, "", "Gradient", "GRADIENT"), Choice(1, "", "Faces", "FACES")],
           property="NormalsMethod", enum="NormalsMethods", is_advanced=True,
           hints=enabled_if("ComputeNormals", 1)),
    Option("switch", False, "Also gives the gradient at each point.",
           member="with_gradients", keyword="gradients", keyword_note="It is `mesh.gradients`.",
           property="ComputeGradients", property_note="Its array is `Gradients`.",
           is_inherited=True),
    Option("switch", False, "Also gives each point's level as `mesh.values`. That has the type of "
           "the prepared samples, so integers give 85 for 85.5.",
           member="with_scalars", keyword="values"),
    Option("switch", True, "Adds each point's isovalue, with the contoured array's name and type.",
           member="with_scalars", property="ComputeScalars", is_inherited=True,
           is_advanced=True),
    Option("choice", 0, "The type of the points. By default an image gives single precision, or "
           "double when single could not separate its samples.",
           choices=[Choice(1, "float32", "Single", vtk_value=0),
                    Choice(2, "float64", "Double", vtk_value=1),
                    Choice(0, "auto", "Same as input", vtk_value=2)],
           member="precision", keyword="precision", property="OutputPointsPrecision",
           property_note="Other inputs give the type of their points or coordinates.",
           is_inherited=True, is_advanced=True),
]

LIMITS = [
    Option("whole", 0, "An upper bound on the thickness of a slab, in cell layers.",
           meaning="automatic", least=0, member="slices_per_slab", property="SlicesPerSlab",
           is_advanced=True),
    Option("count", 0, "A larger mesh is not made: the error states its true triangle count.",
           meaning="no limit", least=0, member="maximum_triangles", keyword="maximum_triangles",
           property="MaximumTriangles", property_note="That is over all blocks.", is_advanced=True),
    Option("switch", False, "Gives triangles 64-bit point ids. The mesh takes more memory, but "
           "some of VTK's filters and mappers go through it faster.",
           member="wide_indices", property="WideIds", is_advanced=True),
]

MESH_FILE = [
    Option("other", None, "The mesh, as `.ply`, `.stl`, `.obj`, `.vtp`, `.glb` or `.3mf`.",
           meaning="only count", flag="-o --output FILE", take="take_output"),
]

PICTURE = [
    Option("other", None, "A shaded [picture](command.md#pictures) of the surfaces, with or without `-o`.",
           flag="--picture OUT.png", take="take_picture"),
    Option("other", None, "The picture's width and height in pixels, each up to 8192.",
           meaning="1600,1200", flag="--size W,H", take="take_size", keyword="size"),
    Option("other", None, "Where the camera stands, in degrees. At azimuth 0 it is on the side of "
           "low y, and at 90 on that of high x. At elevation 0 it is level with z up, at 90 it "
           "looks down, and at 180 it is upside down.",
           meaning="30,25", flag="--view AZIMUTH,ELEVATION", take="take_view", keyword="view",
           keyword_note="Here x, y and z are the axes 0, 1 and 2."),
]

NUMPY = [
    Option("other", None, "Sample `index` lies at `origin + spacing * index`. One number serves "
           "all axes.",
           meaning="1", keyword="spacing"),
    Option("other", None, "The position of the first sample.", meaning="0", keyword="origin"),
    Option("choice", 0, "Whether normals point to lower values or to higher ones. Triangles wind "
           "counter-clockwise about them. A closed phase or label always faces outward.",
           choices=[Choice(0, "descent"), Choice(1, "ascent")], keyword="gradient_direction"),
    Option("whole", 1, "Takes every nth sample.", keyword="step_size"),
    Option("switch", True, "`False` merges the coincident corners of triangles and drops those "
           "that collapse. Corners coincide only where the points' precision is too coarse for "
           "the grid.",
           keyword="allow_degenerate"),
    Option("other", None, "Bools. A cell counts if its corner with the highest indices is set.",
           keyword="mask"),
    Option("other", None, "An `isoslab.Preparation`; see below.", keyword="prepare"),
]

CONTOUR = LEVELS + LABELS + COMPONENTS + FINISHING + METHOD + ARRAYS + LIMITS + MESH_FILE + NUMPY

# ---- Simplifying any mesh. The members are those of isoslab_finish_options. ----

SIMPLIFY = [
    Option("number", 0, "Simplifies within this distance, in the mesh's units. The topology stays, "
           "and no triangle comes to cross another. If nothing else is asked for, the distance is a "
           "thousandth of the longest side of the mesh's box.",
           meaning="none, or by the mesh's size", least=0, member="simplify", flag="--simplify E",
           flag_refuses_zero=True, keyword="simplify", property="Simplify", is_clamped=False,
           property_note="The field data's `IsoslabErrorBound` tells the distance reached."),
    *[option for option in FINISHING if option.member == "target_triangles"],
    Option("whole", 0, "The steps of a smoothing that does not shrink the surface. It comes before "
           "simplifying, and moves no point by more than the mean length of an edge.",
           meaning="none", least=0, most=1000, member="smooth_steps", flag="--smooth-mesh N",
           keyword="smooth_mesh", property="SmoothMesh"),
    Option("switch", False, "Drops the closed shells that lie inside another.",
           member="fill_cavities", flag="--fill-cavities", keyword="fill_cavities",
           property="FillCavities"),
    Option("switch", False, "Names what lies in a face of the mesh's box `xmin` to `zmax`, and the "
           "rest `wall`. Patches that the mesh has are kept anyway.",
           member="with_patches", flag="--patches", keyword="patches", property="Patches"),
    Option("switch", True, "First joins the open borders that lie on each other, as between the "
           "triangles of an STL file or along a texture's seams. Otherwise they may part.",
           member="welds", keyword="weld", property="Weld", is_advanced=True),
    Option("switch", False, "Leaves open borders apart that lie on each other, such as a texture's "
           "seams. They may then part, and each triangle of an STL file stands alone.",
           flag="--no-weld", take="take_no_weld"),
    Option("other", None, "Names the unit of length, such as `um`, and scales nothing.",
           meaning="the file's", flag="--unit U", take="take_unit"),
    Option("other", None, "The mesh, as `.ply`, `.stl`, `.obj`, `.vtp`, `.glb` or `.3mf`.",
           flag="-o --output FILE", take="take_output"),
]

# ---- Slicing ----

SLICE = [
    Option("other", None, "The plane, with its `Origin`, `Normal` and `Offset`.",
           meaning="across x, through the centre", property="SliceType", has_own_xml=True),
    Option("other", None, "The plane if the input is a hyper-tree grid.",
           meaning="the same", property="HyperTreeGridSlicer", has_own_xml=True),
    Option("other", None, "Each gives a slice, with the plane moved by that multiple of `Normal`.",
           meaning="0", property="SliceOffsetValues", has_own_xml=True),
]

# ---- Preparing a scan. The members are those of isoslab_preparation. ----

CROP = [
    Option("other", None, "Drops a border of `N` or `X,Y,Z` samples at both ends of each axis, or "
           "keeps the box `X0,X1,Y0,Y1,Z0,Z1`.",
           flag="--crop BORDER|BOX", take="take_crop"),
    Option("switch", False, "Keeps only the samples of `CropBox`.", property="UseCropBox"),
    Option("whole", (0, 0, 0, 0, 0, 0), "The first and last index to keep along x, y and z.",
           property="CropBox", hints=shown_if("UseCropBox", 1)),
    Option("whole", (0, 0, 0), "The samples to take off both ends of x, y and z.",
           property="CropBorder"),
]

PREPARATION = [
    *CROP,
    Option("whole", 1, "Averages cubes of this many samples a side, up to 64.",
           least=1, most=64, member="downsample", flag="--downsample N", keyword="downsample",
           property="Downsample"),
    Option("other", None, "Leaves out what lies around a core plug.",
           flag="--cylinder auto|CX,CY,R", take="take_cylinder", keyword="cylinder",
           keyword_note='`"auto"`, or `(index on axis 1, index on axis 2, radius)` of a plug along '
           "axis 0."),
    Option("choice", 0, "Leaves out what lies around a core plug along z, which then counts as "
           "neither pore nor solid. The field data's `IsoslabCylinder` tells the centre and the "
           "radius.",
           choices=[Choice(0, label="None"), Choice(1, label="Manual"),
                    Choice(2, label="Automatic")],
           property="Cylinder"),
    Option("number", (0, 0), "The x and y index of a manual cylinder's axis, before downsampling.",
           property="CylinderCenter", hints=shown_if("Cylinder", 1)),
    Option("number", 0, "A manual cylinder's radius in samples, before downsampling.",
           property="CylinderRadius", hints=shown_if("Cylinder", 1)),
    Option("switch", False, "Flattens the solid's brightness about the plug's axis. One threshold "
           "then serves the centre and the rim.",
           member="beam_hardening", flag="--beam-hardening", keyword="beam_hardening",
           property="BeamHardening"),
    Option("switch", False, "Takes the median of 3x3x3 samples, against speckle.",
           member="median", flag="--median", keyword="median", property="Median"),
    Option("number", 0, "The sigma of a Gaussian in samples, up to 32. It removes noise and the "
           "stair-steps of a binary scan.",
           meaning="none", least=0, most=32, member="smooth_sigma", flag="--smooth SIGMA",
           keyword="smooth", property="SmoothSigma"),
]

# ---- Saving a volume. The members are those of isoslab_image_options. ----

SAVING = [
    Option("other", None, "The volume, as [`.tif`, `.nrrd`, `.nii.gz`, `.zarr`, `.vti` or "
           "`.raw`](saving.md#formats).",
           flag="-o --output FILE", take="take_output"),
    Option("other", None, "Saves the segmentation at this [threshold](measure.md) instead of the "
           "samples: 255 in the phase, and else 0.",
           flag="--iso V|auto|otsu", take="take_iso", keyword="level"),
    Option("switch", False, "Saves a label for each component of the phase, from 1, and else 0. "
           "Unless it is given, the threshold is then `auto`.",
           flag="--components", take="take_components", keyword="components"),
    Option("choice", 1, "The side of the threshold to save. A sample that equals it is above.",
           choices=[Choice(1, "above"), Choice(0, "below")], member="phase", flag="--phase",
           take="note_phase", keyword="phase"),
    Option("switch", False, "Keeps only the largest component of the phase.",
           member="largest_component", flag="--largest", take="note_largest",
           keyword="largest_component"),
    Option("count", 0, "Drops the components that have fewer samples.",
           least=0, member="smallest_component_size", flag="--min-size N", take="note_size",
           keyword="smallest_component_size"),
    Option("choice", 6, "Whether the samples of a component join by faces alone (6), or by edges "
           "and corners too (26).",
           choices=NEIGHBOURS, member="connectivity", flag="--connectivity",
           take="note_connectivity", keyword="connectivity"),
]

# ---- Devices and budgets. The members are those of the command's resource_settings. ----

DEVICES = [
    Option("text", "auto", "Where the work is done: `reference`, `cpu`, `cuda[:N]`, `opencl[:N]`, "
           "several between commas, or `all`. That is every GPU, else `cpu`. The result is the "
           "same everywhere. `auto` takes a GPU if that pays, and only `auto` falls back.",
           flag="--device D[,D...]|all", take="take_devices",
           flag_note="Listed devices share the slabs of one volume, or the steps of a series.",
           keyword="device", property="Device", has_own_xml=True,
           property_note="The panel lists the server's devices. Several share a wire scan, or a "
           "contour without preparation, components or labels; other work takes the first. `cuda` "
           "or `opencl` without a number gives each MPI rank its own GPU."),
    Option("size", 0, "The most memory to use on each GPU. A larger volume goes through in slabs.",
           meaning="from free memory", least=0, member="device_bytes", flag="--device-memory SIZE",
           flag_note="`K`, `M`, `G` and `T` are powers of 1024.", keyword="device_memory",
           keyword_note="It is in bytes.",
           property="DeviceMemoryBudget", property_note="It is in MiB.", is_advanced=True),
    Option("size", 0, "The most working memory to use in each process.",
           meaning="from free memory", least=0, member="host_bytes", flag="--host-memory SIZE",
           keyword="host_memory", keyword_note="It is in bytes.",
           property="HostMemoryBudget", is_advanced=True,
           property_note="It is in MiB, and does not count the output. Except in Isoslab Distance, "
           "a larger input that is not loaded yet is read in slabs."),
    Option("whole", 0, "The cores to use in each process.",
           meaning="all", least=0, most=1024, member="thread_count", flag="--threads N",
           keyword="threads"),
    Option("other", None, "Is called on your thread with a fraction. What it raises cancels the "
           "call.",
           keyword="progress"),
]

# ---- Reading a volume. The members are those of isoslab_source_options. ----

FILES = [
    Option("other", None, "A volume file, a folder, a glob or any one slice of a stack. Several "
           "names are one stack if they are 2D pictures, and otherwise time steps 0, 1, 2... of "
           "one size and type.",
           property="FileName", has_own_xml=True),
]

VOLUME = [
    Option("whole", (0, -1, 0, -1, 0, -1), "The first and last sample to read along x, y and z. A "
           "negative last sample is the end of the axis.",
           property="VOI"),
    Option("whole", (1, 1, 1), "Reads every nth sample along x, y and z. Samples keep their places "
           "in space.",
           property="SampleRate"),
    Option("number", (0, 0, 0), "The distance between the file's samples.",
           meaning="the file's", flag="--spacing S|X,Y,Z", take="take_spacing", property="Spacing"),
    Option("text", "", "Names the unit of length, such as `um`, and scales nothing.",
           meaning="the file's", flag="--unit U", take="take_unit", property="Unit",
           property_note="The field data's `IsoslabUnit` tells it."),
    Option("number", (0, 0, 0), "The position of the file's first sample.",
           meaning="the file's", property="Origin"),
    Option("switch", False, "Uses `Origin` even when it is all zeros.",
           property="IgnoreFileOrigin", is_advanced=True),
    Option("switch", True, "Whether a single 2D picture stands for the numbered stack that it is "
           "part of.",
           property="ReadAsStack", is_advanced=True),
    Option("text", "", "The DICOM series, Zarr level, or array of a file with several.",
           meaning="the only volume", member="dataset", flag="--dataset NAME",
           property="DatasetName"),
    Option("whole", -1, "The channel to read, from 0. Without it, a file that has several is an "
           "error that lists them.",
           meaning="the only one", least=-1, flag="--channel N", take="take_channel",
           property="Channel"),
]

# In the order of isoslab_type, each with the number that VTK has for it.
SAMPLE_TYPES = {"int8": 15, "uint8": 3, "int16": 4, "uint16": 5, "int32": 6, "uint32": 7,
                "int64": 16, "uint64": 17, "float32": 10, "float64": 11}

FOR_RAW = shown_if("FileMayBeRaw", 1)

RAW = [
    Option("whole", (0, 0, 0), "Reads files without a header as this many samples, x fastest. A z "
           "of 0 is worked out from the file's size, and a z of 1 describes each file of a stack.",
           meaning="not raw", flag="--dims X,Y,Z", take="take_dims", property="RawDimensions",
           hints=FOR_RAW),
    Option("choice", 1, "The type of a raw file's samples, from `int8` to `uint64`, `float32` or "
           "`float64`.",
           choices=[Choice(value, name, name, vtk_value=number)
                    for value, (name, number) in enumerate(SAMPLE_TYPES.items())],
           member="raw_type", flag="--type TYPE", take="note_type", property="RawScalarType",
           hints=FOR_RAW),
    Option("choice", 0, "The byte order of a raw file.",
           choices=[Choice(0, "little"), Choice(1, "big")], member="raw_big_endian",
           flag="--endian", take="note_endian"),
    Option("switch", False, "Whether a raw file stores the most significant byte first.",
           property="RawBigEndian", hints=FOR_RAW),
    Option("count", 0, "The bytes before a raw file's first sample.",
           least=0, member="raw_offset", flag="--offset N", take="note_offset",
           property="RawHeaderSize", hints=FOR_RAW),
]

READING = FILES + VOLUME + RAW

STEP = [
    Option("other", None, "Takes only this time step, from 0, of a series or of a file that has "
           "several.",
           flag="--step N", take="take_step"),
]

# ---- Measuring. The members are those of isoslab_measure_options. ----

UNLESS_GIVEN = [Choice(3, label="Unless Given"), *RULES]

THRESHOLD = [
    Option("other", None, "The threshold: a value, the "
           "[automatic one](measure.md#the-automatic-threshold) or Otsu's. Both rules give 127.5 "
           "for a scan of 0 and 255.",
           meaning="`auto`", flag="--iso V|auto|otsu", take="take_iso"),
    Option("choice", 3, f"{ABOUT_RULES} `Unless Given` is `Auto` until `Threshold` is set. Choose "
           "`Off` to type a threshold. The summary shows the one that was used.",
           choices=UNLESS_GIVEN, property="AutomaticThreshold"),
    Option("other", None, "The value between pores and solid.",
           meaning="not set", property="Threshold", has_own_xml=True),
]

PORES = [
    Option("choice", 2, "Which side of the threshold the pores are on. A voxel that equals it is "
           "above. By default they are below, but if most of a two-valued scan would then be pore, "
           "an error gives both fractions and asks.",
           choices=[Choice(2, "", "Default"), Choice(0, "below", "Below"),
                    Choice(1, "above", "Above")],
           member="pore", flag="--pore", keyword="pore", property="Pore",
           property_note="ParaView's own TIFF reader may invert a scan."),
    Option("choice", 6, "Whether pores join by their faces alone (6), or by edges and corners too "
           "(26).",
           choices=NEIGHBOURS, member="connectivity", flag="--connectivity", keyword="connectivity",
           property="Connectivity"),
    Option("switch", False, "Skips the wall distances and the tortuosity, which take most of the "
           "time.",
           flag="--no-distances", take="take_no_distances"),
    Option("switch", True, "Measures the wall distances and the tortuosity, which is NaN along an "
           "axis with no way through. They take most of the time, and 9 bytes a voxel of the host "
           "budget.",
           property="ComputeDistances"),
    Option("switch", False, "Also measures the wall distances and the tortuosity.",
           keyword="distances"),
    Option("switch", False, "Also gives an image in which each component has its own number, and "
           "the solid has 0. It takes 4 bytes a voxel.",
           keyword="labels", property="GenerateLabels", property_note="It is the output Labels."),
    Option("switch", False, "Measures each value of a labelled scan as a "
           "[phase](measure.md#phases), instead of pores and solid. It gives each one's fraction, "
           "area and components, and the contact area of each pair.",
           flag="--labels", take="take_phases", keyword="by_label", property="ByLabel",
           property_note="They are the outputs Summary and Contacts."),
    Option("other", None, "Writes [a report](measure.md#the-report) with the numbers, charts and "
           "pictures. It is named `.html` or `.htm`, and needs no other file.",
           flag="--report OUT.html", take="take_report", keyword="report"),
]

MEASURE = THRESHOLD + PORES

# The members are those of isoslab_pore_size_options.
WITH_SIZES = shown_if("ComputePoreSizes", 1)

PORE_SIZES = [
    Option("switch", False, "Also measures the local thickness and the drainage curve. They take 7 "
           "bytes a voxel of the budgets.",
           flag="--pore-sizes", take="take_pore_sizes", flag_note="Each flag below implies it.",
           keyword="pore_sizes", property="ComputePoreSizes",
           property_note="They are the outputs PoreSizes and Drainage."),
    Option("choice", 0, "The face that drainage starts from, or all of them. By default it is "
           "`zmin`, or `ymin` for a single slice.",
           choices=[Choice(0, "", "Default"),
                    *(Choice(1 + face, f"{axis}{end}", f"{axis.upper()} {end.title()}")
                      for face, (axis, end) in enumerate(product("xyz", ["min", "max"]))),
                    Choice(7, "all", "All")],
           member="inlet", flag="--inlet", take="take_pore_sizes", keyword="inlet",
           keyword_note="x is the array's last axis.", property="Inlet", hints=WITH_SIZES),
    Option("number", 1.0, "The step between the radii that are tried, in voxels. A finer one gives "
           "smoother curves, and takes longer.",
           least=0.01, member="radius_step", flag="--radius-step S", take="take_pore_sizes",
           keyword="radius_step", property="RadiusStep", hints=WITH_SIZES),
    Option("number", 0.485, "The liquid's surface tension in N/m. The default is mercury's.",
           least=0, member="surface_tension", flag="--surface-tension T", flag_refuses_zero=True,
           take="take_pore_sizes", keyword="surface_tension", property="SurfaceTension",
           is_advanced=True, hints=WITH_SIZES),
    Option("number", 140.0, "Its contact angle in degrees, which is above 90.",
           least=90, most=180, member="contact_angle", flag="--contact-angle A",
           take="take_pore_sizes", keyword="contact_angle", property="ContactAngle",
           is_advanced=True, hints=WITH_SIZES),
    Option("text", "", "The spacing's unit of length, such as `um`, which pressures need.",
           meaning="the file's", keyword="unit", property="Unit",
           property_note="By default it is the input's `IsoslabUnit`.",
           hints=WITH_SIZES),
    Option("other", None, "Writes the local thickness, as float radii, in "
           "[a volume's format](formats.md) such as `.tif`, `.nrrd` or `.vti`.",
           flag="--thickness FILE", take="take_thickness"),
    Option("switch", False, "Also gives an image of the local thickness, as radii. It takes 4 bytes "
           "a voxel.",
           keyword="thickness", property="GenerateThickness",
           property_note="It is the output Thickness.", hints=WITH_SIZES),
]

# ---- Flow. The members are those of isoslab_flow_options. ----

WITH_FIELDS = shown_if("GenerateFields", 1)

FLOW = [
    THRESHOLD[0],
    PORES[0],
    Option("other", None, "The axes to solve along, such as `z` or `xy`.",
           meaning="all, but `z` alone for a round plug", flag="--axes xyz", take="take_axes"),
    Option("other", None, "The array's axis or axes to solve along.",
           meaning="all, but 0 alone for a round plug", keyword="axes"),
    Option("choice", 0, "The axes to solve along. The default is all of them, but Z alone for a "
           "round plug.",
           choices=[Choice(0, label="Default"),
                    *(Choice(bits, label="".join(a for i, a in enumerate("XYZ") if bits >> i & 1))
                      for bits in (1, 2, 4, 3, 5, 6, 7))],
           member="axes", property="Axes"),
    Option("choice", 0, "Solves only for the permeability, or only for the formation factor, which "
           "is far quicker.",
           choices=[Choice(0, "", "Both"), Choice(1, "stokes", "Stokes"),
                    Choice(2, "conduction", "Conduction")],
           member="only", flag="--only", keyword="only", property="Solve"),
    Option("whole", 1, "Splits each voxel so many ways a side. That lowers the "
           "[bias of coarse throats](flow.md#resolution), and takes its cube times the memory.",
           least=1, most=16, member="refine", flag="--refine N", keyword="refine",
           property="Refine", is_clamped=False),
    Option("number", 0.005, "How far each result may be from its converged value, as a share of "
           "it.",
           least=1e-5, most=0.1, member="tolerance", flag="--tolerance T", keyword="tolerance",
           property="Tolerance", is_clamped=False),
    Option("whole", 0, "A solution that needs more iterations is an error.",
           meaning="automatic", least=0, most=1000000, member="maximum_iterations",
           flag="--max-iterations N", keyword="max_iterations", property="MaximumIterations",
           is_advanced=True, is_clamped=False),
    Option("other", None, "Saves the [velocity and the pressure](flow.md#the-fields) as a VTK "
           "image.",
           flag="-o --output FIELDS.vti", take="take_output"),
    Option("switch", False, "Also gives the velocity, the pressure and the potential.",
           keyword="fields"),
    Option("switch", True, "Fills the output Fields, which takes 16 bytes a voxel for each axis.",
           property="GenerateFields"),
    Option("number", 1, "The drop in pressure from end to end. It scales the fields alone.",
           least=0, member="pressure_drop", flag="--pressure-drop P", flag_refuses_zero=True,
           keyword="pressure_drop", property="PressureDrop", hints=WITH_FIELDS, is_clamped=False),
    Option("number", 1, "The fluid's viscosity. It scales the velocity alone.",
           least=0, member="viscosity", flag="--viscosity MU", flag_refuses_zero=True,
           keyword="viscosity", property="Viscosity", hints=WITH_FIELDS, is_clamped=False),
    Option("other", None, "Writes a page with the numbers, pictures and the convergence. It is "
           "named `.html` or `.htm`, and needs no other file.",
           flag="--report OUT.html", take="take_report", keyword="report"),
]

FLOW_UNIT = [
    Option("text", "", "The spacing's unit of length, such as `um`, which millidarcies need.",
           meaning="the file's", keyword="unit", property="Unit"),
]

# ---- Distance fields. The members are those of isoslab_distance_options. ----

FOR_IMAGES, FOR_SURFACES = shown_for("vtkImageData"), shown_for("vtkPolyData")

START = [
    Option("choice", 0, "What to measure from in an image. `Level Set` is where the array crosses "
           "the isovalue, and below it is inside. `Mask` is the faces of the non-zero voxels, "
           "which are inside.",
           choices=[Choice(0, label="Level Set"), Choice(1, label="Mask"),
                    Choice(2, label="Seed Points")],
           property="Mode", hints=FOR_IMAGES),
    Option("other", None, "The image's point array that holds the level set or the mask.",
           meaning="the active scalars", property="Scalars", has_own_xml=True),
    Option("whole", 0, "The component to work on, if the array has several.",
           least=0, property="ArrayComponent", is_advanced=True, hints=FOR_IMAGES),
    Option("choice", 3, f"{ABOUT_RULES} Until `Isovalue` is set, `Unless Given` takes 0 for an "
           "array with both signs, and is `Auto` otherwise. Choose `Off` to type an isovalue. The "
           "field data's `IsoslabIsovalue` tells the one that was used.",
           choices=UNLESS_GIVEN, property="AutomaticIsovalue",
           hints=FOR_IMAGES + shown_if("Mode", 0)),
    Option("other", None, "The value of an image's level set, below which is inside.",
           meaning="not set", flag="--iso V|auto|otsu", take="take_isovalue",
           flag_note="A rule finds it as [`isoslab measure`](measure.md) does, and `--json` gives "
           "it as `threshold`.",
           keyword="level", property="Isovalue", has_own_xml=True),
    Option("switch", False, "Measures from the faces of the non-zero voxels, which are inside.",
           flag="--mask", take="take_mask"),
    Option("other", None, "Measures from a point in space, which starts at `T` or 0, and may be "
           "repeated.",
           flag="--seed X,Y,Z[,T]", take="take_seed"),
    Option("other", None, "The x, y and z of each point, within the image.",
           property="SeedPoints", has_own_xml=True),
]

SPEEDS = [
    Option("other", None, "Gives travel times at these speeds. A speed is 0, which is a wall, or "
           "from 2^-30 to 2^30. Walls, and what they cut off, are infinite unless there is a "
           "maximum distance.",
           flag="--speed FILE", take="take_speed", keyword="speed", property="Speed",
           property_note="They are a point array of the image; in VTK, call `SetSpeedArray()`.",
           has_own_xml=True),
    Option("other", None, "The speeds' HDF5 dataset or NetCDF variable.",
           flag="--speed-dataset NAME", take="take_speed_dataset"),
]

GRID = [
    Option("whole", (64, 64, 64), "The nodes along each axis of the grid around a surface.",
           property="Dimensions", hints=FOR_SURFACES),
    Option("number", 0.1, "The room on every side of a surface, as a share of its longest side.",
           least=0, flag="--padding P", take="take_padding", property="Padding",
           hints=FOR_SURFACES),
    Option("other", None, "The grid's box instead. The mesh may reach beyond it; with speeds, "
           "times start only from its part within two cells of the box. For seeds without it, the "
           "grid starts at 0 and has `--spacing`.",
           flag="--bounds X0,X1,Y0,Y1,Z0,Z1", take="take_bounds"),
]

FIELD = [
    Option("switch", False, "Gives no negative values. A surface may then be open, and all of its "
           "triangles count.",
           member="is_unsigned", flag="--unsigned", property="Unsigned"),
    Option("switch", False, "Swaps inside and outside.",
           member="invert", flag="--invert", keyword="invert", property="Invert"),
    Option("switch", False, "Gives the exact distance to the nearest voxel centre on the other "
           "side. In an unsigned field it is that to the nearest inside voxel, and so 0 inside. It "
           "is for masks and level sets, without speeds.",
           member="exact", flag="--exact", keyword="exact", property="Exact",
           hints=FOR_IMAGES + hidden_if("Mode", 2)),
    Option("number", 0, "Goes no further than this, which is faster, and gives this value or its "
           "negative beyond.",
           meaning="no limit", least=0, member="maximum_distance", flag="--max-distance D",
           flag_refuses_zero=True, keyword="max_distance", property="MaximumDistance"),
    Option("other", None, "The field, as [`.nrrd`, `.tif`, `.nii.gz`, `.zarr`, `.vti`, `.raw` or "
           "`.nc`](saving.md#formats). Its array is `Distance`. "
           "[Some files are never replaced](command.md#what-a-run-replaces).",
           flag="-o --output FILE", take="take_output"),
]

DISTANCE = START + SPEEDS + GRID + FIELD

# ---- Wire scans. The members are those of the command's depth_settings. ----

DEPTHS = [
    Option("other", None, "The scan's HDF5 file.", property="FileName", has_own_xml=True),
    Option("text", "", "The geoN XML file that describes the detector and the wire.",
           member="geometry", flag="-g --geometry FILE", property="GeometryFileName",
           has_own_xml=True),
    Option("whole", 0, "The number of the scan's detector in the geometry file.",
           least=0, most=255, member="reading.detector", flag="-D --detector N", keyword="detector",
           property="Detector"),
    Option("other", None, "A prefix for one file a depth, or a name that ends in `.h5` or `.hdf5` "
           "for a stack.",
           flag="-o --output OUT", take="take_output", flag_note="See [Output](#output).",
           keyword="output"),
    Option("number", 0, "The first depth in micrometres. It is rounded to a multiple of the "
           "resolution.",
           member="options.start", flag="-s --start UM"),
    Option("number", None, "The last depth in micrometres. It is rounded likewise.",
           member="options.end", flag="-e --end UM", take="note_end"),
    Option("number", (-100, 100), "The first and last depth in micrometres. They are rounded to "
           "multiples of the resolution.",
           property="DepthRange"),
    Option("number", 1, "The step between depths, in micrometres. Each bin is centred on its "
           "depth.",
           least=0, member="options.resolution", flag="-r --resolution UM", flag_refuses_zero=True,
           keyword="resolution", property="DepthResolution"),
    Option("choice", 0, "The edge of the wire to use, where the leading one is on the +z side. "
           "Using both doubles the signal. The other edge leaves a negative ghost about one wire "
           "diameter away.",
           choices=[Choice(0, "leading", "Leading"), Choice(1, "trailing", "Trailing"),
                    Choice(2, "both", "Both")],
           flag="-w --edge", take="take_edge", flag_note="`l`, `t` and `b` work too.",
           keyword="edge", property="Edge"),
    Option("number", 100, "The percentage of the pixels to keep, the brightest of image 1. The "
           "others are 0, as are all that are below 1 in that image.",
           least=0, most=100, member="options.percent", flag="-p --percent P",
           flag_refuses_zero=True, keyword="percent", property="Percent", has_slider=True),
    Option("switch", False, "Gives the [numbers of the beamline's program]"
           "(wire-scans.md#corrected-and-compatible-arithmetic), whose intensities are up to twice too high. It "
           "is for comparison with earlier results.",
           member="options.compatible", flag="--compatible", keyword="compatible",
           property="Compatible"),
    Option("other", None, "The output's type, such as `float32` or `uint16`. It is not a 64-bit "
           "integer.",
           flag_note="The beamline's numbers work too: `float32` is 0, `int32` 1, `int16` 2, "
           "`uint16` 3, `float64` 5, `int8` 6 and `uint8` 7.",
           meaning="by the [output's layout](wire-scans.md#output)", flag="-t --type TYPE", take="take_type",
           keyword="dtype"),
    Option("choice", 0, "The precision of the arithmetic. `auto` is `double` for `compatible`, "
           "float64 output and images of more than 16-bit integers, and else `float`. float64 "
           "images always take `double`.",
           choices=[Choice(0, "auto"), Choice(1, "float"), Choice(2, "double")],
           member="options.precision", flag="--precision", keyword="precision"),
]

NORMALISING = [
    Option("text", "", "Names a vector of the scan, such as the ring current, that the images are "
           "divided by. Each is divided by its entry over the vector's mean.",
           meaning="none", member="reading.monitor", flag="-n --monitor NAME",
           keyword="monitor", property="MonitorName", is_advanced=True),
    Option("number", 0, "Scales each pixel by its value in image 1 to the minus this power, up to "
           "5, which brings out weak spots.",
           meaning="no scaling", least=0, most=5, member="options.exponent",
           flag="-E --exponent E", flag_refuses_zero=True, keyword="exponent", property="Exponent",
           has_slider=True, is_advanced=True),
    Option("number", 0, "For the exponent, values below this count as this. The automatic one is "
           "the mean of the dimmer half of image 1 plus five standard deviations.",
           meaning="automatic", least=0, member="options.threshold", flag="-T --threshold T",
           flag_refuses_zero=True, keyword="threshold", property="Threshold", is_advanced=True),
    Option("switch", False, "Removes cosmic rays. A value is compared with the medians of the "
           "three before and the three after. If it exceeds the larger by 5000 or fivefold, it "
           "becomes their mean.",
           member="options.remove_cosmic_rays", flag="-C --cosmic", keyword="remove_cosmic_rays",
           property="RemoveCosmicRays", is_advanced=True),
]

BEAMLINE = [
    Option("other", None, "A scan, as if it were named without a flag.",
           flag="-i --input SCAN", take="take_scan"),
    Option("other", None, "Takes the options of a summary file.",
           flag="-F --options FILE", take="depth_settings_read_summary"),
    Option("other", None, "As `--host-memory`, in MiB.",
           flag="-m --mebibytes N", take="take_mebibytes"),
    Option("count", 0, "The most rows at a time.",
           meaning="automatic", least=1, member="options.rows_per_chunk", flag="-R --rows N"),
    Option("whole", 0, "As `--threads`.",
           meaning="all", least=0, most=1024, member="resources.thread_count",
           flag="-N --cores N"),
    Option("count", 0, "From 1 on, prints each scan's times to stderr.",
           least=0, most=3, member="verbosity", flag="-v --verbose LEVEL"),
    Option("count", None, "Is not used, but must equal `--last-file`.",
           least=0, member="file_numbers[0]", flag="-f --first-file N"),
    Option("count", None, "Is not used.",
           least=0, member="file_numbers[1]", flag="-l --last-file N"),
    Option("other", None, "Is not used, as in the beamline's program.",
           flag="-d --distortion FILE", take="take_distortion"),
]

WIRE_SCAN = DEPTHS + NORMALISING
