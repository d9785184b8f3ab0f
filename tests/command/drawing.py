"""Has Graphviz lay out what `--emit dot` wrote, and gives what it drew."""

import json
import shutil
import subprocess

GRAPHVIZ = shutil.which("dot")


def words(item):
    return [step["text"] for step in item.get("_ldraw_", []) if step["op"] == "T"]


class Drawing:
    """Boxes and clusters are known by the first line of their labels."""

    def __init__(self, text):
        process = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, text=True)
        assert (process.returncode, process.stderr) == (0, ""), process.stderr
        graph = json.loads(process.stdout, strict=False)
        objects = graph["objects"]
        titles = [words(item)[0] for item in objects]
        self.lines = [line for item in [graph, *objects] for line in words(item)]
        self.edges = {(titles[edge["tail"]], titles[edge["head"]]) for edge in graph["edges"] if "_draw_" in edge}
        self.clusters = {
            title: [titles[i] for i in item.get("subgraphs", []) + item["nodes"]]
            for title, item in zip(titles, objects, strict=True)
            if "nodes" in item
        }
