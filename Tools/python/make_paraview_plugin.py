"""Rewrites the compiled plugin's proxies so that they stand on the classes of isoslab._paraview.

Usage: make_paraview_plugin.py OUTPUT XML...
"""

from __future__ import annotations

import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

MODULE = "isoslab_for_paraview._paraview"

# ParaView's Python is not the one that the package was installed for. So the package is loaded
# alone, from beside this file, and the rest of its environment stays out of sys.path.
LOADER = """\
import importlib.util, os, sys

def start_cue(cue):
    if "isoslab_for_paraview" in sys.modules:
        return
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

def tick(cue):
    pass

end_cue = tick
"""


def remove(parent: Element, path: str) -> None:
    for child in parent.findall(path):
        parent.remove(child)


def add_loader(root: Element) -> None:
    """A proxy that runs LOADER as it is made, which an animation cue does at its first tick.

    Each proxy has it as a subproxy, and so finds its class. A plugin that is itself written in
    Python would need none, but Debian's ParaView cannot load those.
    """
    group = SubElement(root, "ProxyGroup", name="isoslab_script")
    loader = SubElement(group, "Proxy", {"name": "Loader", "class": "vtkPythonAnimationCue"})
    for tag, command, count, value in (
        ("StringVectorProperty", "SetScript", "1", LOADER),
        ("DoubleVectorProperty", "Tick", "3", "0 0 0"),
    ):
        names = {"name": command, "command": command}
        SubElement(loader, tag, names, number_of_elements=count, default_values=value)


def rewrite(proxy: Element) -> None:
    # What only holds a part of another proxy's properties has a class of its own name.
    name = proxy.attrib["class" if proxy.tag == "SourceProxy" else "name"]
    proxy.set("class", f"{MODULE}.{name}")
    proxy.set("si_class", "vtkSIPythonSourceProxy")
    loader = SubElement(proxy, "SubProxy")
    SubElement(loader, "Proxy", name="Loader", proxygroup="isoslab_script", proxyname="Loader")
    # A Python method can give several numbers only as an array.
    for fact in proxy.findall("*[@information_only='1'][@command]"):
        fact.set("si_class", "vtkSIDataArrayProperty")
    for domain in proxy.findall("InputProperty/DataTypeDomain"):
        remove(domain, "DataType[@value='vtkHyperTreeGrid']")
    # What the compiled plugin alone provides.
    for item in proxy.iter():
        if item.get("panel_widget", "").startswith("isoslab"):
            del item.attrib["panel_widget"]
    for hints in proxy.findall("Hints"):
        remove(hints, "RepresentationType[@type='Isoslab Surface']")
        for entry in hints.findall("ShowInMenu"):
            entry.attrib.pop("icon", None)
        # Reload Files would otherwise load the package a second time.
        if hints.find("ReaderFactory") is not None and hints.find("ReloadFiles") is None:
            SubElement(
                proxy, "Property", name="Reload", command="Modified", panel_visibility="never"
            )
            SubElement(hints, "ReloadFiles", property="Reload")


def main() -> None:
    output, *compiled = map(Path, sys.argv[1:])
    root = Element("ServerManagerConfiguration")
    add_loader(root)
    for group in (group for path in compiled for group in ElementTree.parse(path).getroot()):
        for proxy in group:
            rewrite(proxy)
        root.append(group)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(ElementTree.tostring(root) + b"\n")


if __name__ == "__main__":
    main()
