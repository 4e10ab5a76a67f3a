"""Every operator that dsdesk knows, by its component."""

from dsdesk.diagram.document import Node, Port
from dsdesk.diagram.graph.operators_own import OWN_OPERATORS
from dsdesk.diagram.graph.operators_remote import REMOTE_OPERATORS
from dsdesk.diagram.graph.operators_sap import SAP_OPERATORS
from dsdesk.model.definition import Parameter

OPERATORS = {each.component: each for each in (*SAP_OPERATORS, *OWN_OPERATORS, *REMOTE_OPERATORS)}


def ports_of(node: Node) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
    """Its inputs and its outputs. An unknown operator has only the added ones."""
    known = OPERATORS.get(node.kind)
    inputs, outputs = (known.inputs, known.outputs) if known else ((), ())
    return _merged(inputs, node.added_inputs), _merged(outputs, node.added_outputs)


def config_of(component: str) -> tuple[Parameter, ...]:
    return OPERATORS[component].config if component in OPERATORS else ()


def _merged(own: tuple[Port, ...], added: tuple[Port, ...]) -> tuple[Port, ...]:
    return tuple({port.name: port for port in (*own, *added)}.values())
