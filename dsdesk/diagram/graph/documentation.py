"""Documentation for an operator or a graph, made from the operators' declarations."""

from collections.abc import Sequence
from typing import NamedTuple

from dsdesk.diagram.document import Drawing, Node, Port
from dsdesk.diagram.graph import groups, ports
from dsdesk.diagram.graph.operators import OPERATORS
from dsdesk.diagram.graph.rules import label_of, not_local
from dsdesk.model.definition import Kind, Parameter


class Document(NamedTuple):
    title: str
    text: str
    # By heading: terms, each with what there is to say about it.
    sections: dict[str, list[tuple[str, str]]]


def of_operator(node: Node) -> Document:
    known, (inputs, outputs) = OPERATORS.get(node.kind), ports.of(node)
    where = "In SAP's engine only" if not known or known.not_local else "On this computer"
    facts = [
        ("Component", node.kind),
        ("Runs", where),
        ("Added ports", "Yes" if ports.takes_more(node) else "No"),
    ]
    return _document(
        known.label if known else label_of(node),
        known.documentation
        if known
        else "dsdesk does not know this operator. Its ports come from its links.",
        Operator=facts,
        Inputs=_ports(inputs),
        Outputs=_ports(outputs),
        Configuration=[(each.name, _about(each)) for each in (known.config if known else ())],
    )


def of_graph(drawing: Drawing, substitutions: Sequence[str]) -> Document:
    diagram = drawing.diagram
    labels = {node.id: label_of(node) for node in diagram.nodes}
    remote = {node.id for node in not_local(diagram)}
    return _document(
        drawing.name or "New graph",
        drawing.description,
        Operators=[
            (labels[node.id], f"{node.kind}. {of_operator(node).text}" + " Not local." * (node.id in remote))
            for node in diagram.nodes
        ],
        Links=[
            (f"{labels[link.source]}: {link.source_port}", f"→ {labels[link.target]}: {link.target_port}")
            for link in diagram.links
        ],
        Groups=[
            (
                group.id,
                ", ".join(labels.get(key, key) for key in group.nodes)
                + "".join(
                    f". {each.label}: {group.config.get(each.name) or each.default}"
                    for each in (groups.MULTIPLICITY, groups.RESTART_POLICY)
                ),
            )
            for group in diagram.groups
        ],
        Substitutions=[(name, "Asked for at each start.") for name in substitutions],
    )


def _document(title: str, text: str, **sections: list[tuple[str, str]]) -> Document:
    return Document(title, text, {heading: rows for heading, rows in sections.items() if rows})


def _ports(listed: Sequence[Port]) -> list[tuple[str, str]]:
    return [(port.name, port.type or "Its type is not known.") for port in listed]


def _about(parameter: Parameter) -> str:
    parts = (
        f"{parameter.label}. {parameter.help}",
        f"One of: {', '.join(parameter.choices)}." if parameter.kind is Kind.CHOICE else "",
        f"Default: {parameter.default}." if parameter.default else "Required." if parameter.required else "",
    )
    return " ".join(filter(None, parts))
