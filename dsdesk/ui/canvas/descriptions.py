"""What is on the canvas, in words, for tooltips and screen readers."""

from dsdesk.diagram.edits import Selection
from dsdesk.model.wording import counted
from dsdesk.ui.canvas.items import End
from dsdesk.ui.canvas.scene import Scene


def of_selection(scene: Scene, chosen: Selection) -> str:
    if chosen.group:
        return scene.frames[chosen.group].caption
    if key := chosen.only_node:
        face, state, problem = scene.nodes[key].face, scene.states.get(key), scene.problems.get(key)
        lines = (face.label, face.caption, state.word if state else "", problem.text if problem else "")
        return "\n".join(filter(None, dict.fromkeys(lines)))
    if chosen.only_link:
        link = scene.links[chosen.only_link]
        word = scene.traffic.get(link.key, link.look.word)
        return f"{link.source.face.label} → {link.target.face.label}\n{word}".strip()
    counts = ((len(chosen.nodes), "node"), (len(chosen.links), "link"))
    return " and ".join(counted(count, noun) for count, noun in counts if count)


def of_port(scene: Scene, end: End | None) -> str:
    if end is None or not end.port:
        return ""
    face = scene.nodes[end.node].face
    port = next(each for each in (face.outputs if end.is_output else face.inputs) if each.name == end.port)
    return f"{port.name}: {port.type}" if port.type else port.name
