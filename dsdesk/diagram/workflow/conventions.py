"""How workflows are drawn and edited."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from dsdesk.diagram import paths
from dsdesk.diagram.conventions import Conventions, LinkLook, Reference
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.edits import folded
from dsdesk.diagram.workflow import kinds
from dsdesk.model import date_expression

_LOOKS = {
    kinds.ERROR: LinkLook("error", "dashed", is_alarming=True),
    kinds.ALWAYS: LinkLook("always", "dotted"),
}
_NEAREST_TASKS = 40
# An escaped opening comes first, so that it is passed over.
_OUTPUT = re.compile(r"\$\$\{|\$\{([^}]*)\.([^}.]*)\}")


class WorkflowConventions(Conventions):
    noun = "workflow"
    node_noun = "task"

    def is_fixed(self, node: Node) -> bool:
        return node.kind == kinds.TRIGGER

    def look_of(self, link: Link) -> LinkLook:
        return _LOOKS.get(kinds.when_of(link), LinkLook())

    def references(self, diagram: Diagram, node: Node) -> list[Reference]:
        if not kinds.is_task(node):
            return []
        found = [
            Reference(f"${{{name}}}", "A parameter of the workflow.") for name in kinds.parameters_of(diagram)
        ]
        tasks = {each.id: each for each in diagram.nodes if kinds.is_task(each) and each.id != node.id}
        earlier = (
            tasks[key] for key in paths.reached([node.id], paths.predecessors(diagram)) if key in tasks
        )
        for task in itertools.islice(earlier, _NEAREST_TASKS):
            outputs = self.dialect.kind_of(task).outputs
            found += [Reference(f"${{{task.label}.{each.name}}}", each.help) for each in outputs]
        return found + [Reference(text, "A date, as of submission.") for text in date_expression.EXAMPLES]

    def following(self, node: Node, labels: Mapping[str, str]) -> Node:
        def mend(found: re.Match[str]) -> str:
            label = labels.get(folded(found[1] or ""))
            return f"${{{label}.{found[2]}}}" if found[1] and label else found[0]

        def mended(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: mended(each) for name, each in value.items()}
            return _OUTPUT.sub(mend, value) if isinstance(value, str) else value

        config = mended(node.config)
        return node if config == node.config else structs.replace(node, config=config)

    def label_refusal(self, diagram: Diagram, node: Node, label: str) -> str:
        if "}" in label:
            return "A name cannot hold }, which would end a reference to its outputs."
        return super().label_refusal(diagram, node, label)
