"""Rewrites the compiled plugin's Isoslab Contour as a proxy over ParaView's programmable filter.

Usage: make_paraview_plugin.py CONTOUR_XML OUTPUT
"""

from __future__ import annotations

import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

# ParaView's Python is not the one that the package was installed for. So the package is loaded
# alone, from beside this file, and the rest of its environment stays out of sys.path.
SCRIPT = """\
properties = dict(locals())
import importlib.util, os, sys
if "isoslab_for_paraview" not in sys.modules:
    from paraview.modules.vtkRemotingCore import vtkPVPluginTracker
    tracker = vtkPVPluginTracker.GetInstance()
    for index in range(tracker.GetNumberOfPlugins()):
        if tracker.GetPluginName(index) == "IsoslabScript":
            folder = os.path.dirname(os.path.realpath(tracker.GetPluginFileName(index)))
    spec = importlib.util.spec_from_file_location(
        "isoslab_for_paraview", os.path.join(os.path.dirname(folder), "__init__.py"))
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[spec.name])
    except BaseException:
        del sys.modules[spec.name]
        raise
importlib.import_module("isoslab_for_paraview._paraview").execute(self, properties, {held!r})
"""

# A layer of ghost cells gives the pieces of a volume the normals of the whole. The average of a
# cell array needs another.
UPDATE_EXTENT_SCRIPT = """\
from vtkmodules.vtkCommonDataModel import vtkDataObject as data
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as pipeline
asked, asking = self.GetOutputInformation(0), self.GetInputInformation(0, 0)
ghosts = pipeline.UPDATE_NUMBER_OF_GHOST_LEVELS()
if asked.Get(pipeline.UPDATE_NUMBER_OF_PIECES()) > 1:
    array = self.GetInputArrayInformation(0)
    is_on_points = array.Get(data.FIELD_ASSOCIATION()) == data.FIELD_ASSOCIATION_POINTS
    layers = 1 if is_on_points and array.Get(data.FIELD_NAME()) else 2
    asking.Set(ghosts, asked.Get(ghosts) + layers)
"""

DOCUMENTATION = """Contours an image on a GPU or on all cores, with the same welded surface on each.
The output's field data tells what happened: IsoslabDevice, IsoslabSlabs, IsoslabPeakDeviceBytes and
IsoslabUploadedBytes."""

COMMAND_ATTRIBUTES = ("command", "set_number_command", "use_index")
VTK_POLY_DATA = "0"


def remove(parent: Element, path: str) -> None:
    for child in parent.findall(path):
        parent.remove(child)


def take_only_images(proxy: Element) -> None:
    for domain in proxy.findall("InputProperty/DataTypeDomain"):
        remove(domain, "DataType")
        domain.set("composite_data_supported", "0")
        SubElement(domain, "DataType", value="vtkImageData")
    for text in proxy.findall("InputProperty/Documentation"):
        text.text = "The image to contour."
    for text in proxy.findall("Documentation"):
        text.text = DOCUMENTATION
        text.attrib = {"short_help": "Contour an image on a GPU or on all cores."}


def add_holders(proxy: Element, group: Element, held: list[Element]) -> None:
    """Hangs a chain of idle algorithms on the proxy, each of which holds one property's value.

    The programmable filter's own parameters go through source code, where a double keeps six digits
    and a quote ends a string.
    """
    if not held:
        return
    child = SubElement(proxy, "SubProxy", command="SetContainerAlgorithm")
    name = held[0].attrib["name"]
    SubElement(child, "Proxy", name="Holder", proxygroup=group.attrib["name"], proxyname=name)
    holder = SubElement(group, "Proxy", {"name": name, "class": "vtkContourFilter"})
    links = SubElement(child, "LinkProperties")
    for original in held:
        kept = ("name", "number_of_elements", "default_values")
        copy = SubElement(holder, original.tag, {k: v for k, v in original.items() if k in kept})
        SubElement(links, "Property", name=copy.attrib["name"], with_property=copy.attrib["name"])
        if original.tag == "DoubleVectorProperty":
            copy.attrib.update(repeat_command="1", number_of_elements_per_command="1")
    if holder[0].tag == "DoubleVectorProperty":
        holder[0].attrib.update(
            command="SetValue", set_number_command="SetNumberOfContours", use_index="1"
        )
    else:
        holder[0].set("command", "SetProgressText")
    add_holders(holder, group, held[1:])


def add_fixed(proxy: Element, tag: str, name: str, value: str) -> None:
    """A property that users, traces and saved states never see."""
    attributes = {"name": name, "command": f"Set{name}", "default_values": value}
    SubElement(
        proxy, tag, attributes, number_of_elements="1", panel_visibility="never", is_internal="1"
    )


def rewrite(proxy: Element, holders: Element) -> None:
    proxy.attrib.update({"class": "vtkPythonProgrammableFilter", "post_push": "Modified"})
    take_only_images(proxy)
    # The filter cannot tell the panel anything, such as the server's devices.
    remove(proxy, "*[@information_only='1']")
    held = []
    for item in proxy.findall("*[@command]"):
        name, command = item.attrib["name"], item.attrib["command"]
        if command in ("SetInputConnection", "SetInputArrayToProcess"):
            continue
        remove(item, "StringListDomain")
        for attribute in COMMAND_ATTRIBUTES:
            item.attrib.pop(attribute, None)
        if item.tag == "IntVectorProperty":
            item.attrib.update(command="SetParameter", initial_string=name)
        elif item.tag == "ProxyProperty":
            item.set("si_class", "vtkSIProperty")  # Sets nothing.
        else:
            held.append(item)
            if "repeat_command" in item.attrib:
                # A holder never hears that a list is empty. This parameter is then 0 or missing.
                item.attrib.update(command="SetParameter", set_number_command="SetParameter")
                item.attrib.update(use_index="1", initial_string=f"Has{name}")
    add_holders(proxy, holders, held)
    names = [item.attrib["name"] for item in held]
    add_fixed(proxy, "IntVectorProperty", "OutputDataSetType", VTK_POLY_DATA)
    add_fixed(proxy, "StringVectorProperty", "Script", SCRIPT.format(held=names))
    add_fixed(proxy, "StringVectorProperty", "UpdateExtentScript", UPDATE_EXTENT_SCRIPT)


def main() -> None:
    compiled, output = map(Path, sys.argv[1:])
    root = ElementTree.parse(compiled).getroot()
    [proxy] = root.findall("ProxyGroup/SourceProxy")
    rewrite(proxy, SubElement(root, "ProxyGroup", name="isoslab_holders"))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(ElementTree.tostring(root) + b"\n")


if __name__ == "__main__":
    main()
