"""SAP's operators that run locally, under SAP's names."""

from dsdesk.diagram.document import Port
from dsdesk.diagram.graph.operators_base import (
    ANY,
    BLOB,
    ERROR,
    FILE,
    MESSAGE,
    STRING,
    Operator,
    choice,
    flag,
    number,
    ports,
    setting,
)
from dsdesk.model.definition import Kind, Parameter

ONCE, PULSE, TRIGGER = "once", "pulse", "trigger"
ON_INPUT, READ_ONCE = "On input", "Once"
DYNAMIC, STATIC = "Dynamic (from input)", "Static (from configuration)"
CREATE_ONLY, OVERWRITE, APPEND = "Create only", "Overwrite", "Append"
FAIL, IGNORE, INCREMENT = "Fail", "Ignore", "Increment name"

_UTILITIES, _CONVERTERS, _FILES = "Utilities", "Converters", "Files"
_PATH = setting("path", "Path", "A full path, or one within the folder `files` of the profile.")

CONSTANT = Operator(
    component="com.sap.util.constantGenerator",
    label="Constant Generator",
    category=_UTILITIES,
    icon="mdi6.format-quote-close",
    documentation="Sends a text once, at intervals, or whenever something arrives.",
    inputs=ports(in_=ANY),
    outputs=ports(out=STRING),
    config=(
        setting("content", "Content", "The text to send."),
        choice("mode", "Mode", "When it is sent.", {ONCE: "Once", PULSE: "Pulse", TRIGGER: "Trigger"}),
        setting("duration", "Duration", "The time between two pulses, such as 500ms or 1m30s.", "1s"),
        number("counter", "Counter", "How many messages must arrive before it begins.", 0, 0, 10**9),
    ),
)


def _multiplexer(inputs: int, outputs: int) -> Operator:
    return Operator(
        component="com.sap.system.multiplexer" + (f".{inputs}-{outputs}" if inputs else ""),
        label=f"{inputs}:{outputs} Multiplexer" if inputs else "Multiplexer",
        category="Multiplexers",
        icon="mdi6.call-merge" if inputs > outputs else "mdi6.call-split",
        documentation="Passes what arrives at any input to every output.",
        inputs=tuple(Port(f"in{place + 1}", ANY) for place in range(inputs)),
        outputs=tuple(Port(f"out{place + 1}", ANY) for place in range(outputs)),
        is_extensible=True,
    )


MULTIPLEXERS = (
    *(_multiplexer(1, count) for count in range(2, 6)),
    *(_multiplexer(count, 1) for count in range(2, 6)),
    _multiplexer(0, 0),
)
TO_STRING = Operator(
    component="com.sap.util.toStringConverter",
    label="ToString Converter",
    category=_CONVERTERS,
    icon="mdi6.format-text",
    documentation="Turns a value, or a message's body, into text. Bytes are read as UTF-8, and anything "
    "else that is not text becomes JSON.",
    inputs=ports(ininterface=ANY, inmessage=MESSAGE),
    outputs=ports(outstring=STRING),
)
TO_MESSAGE = Operator(
    component="com.sap.util.toMessageConverter",
    label="ToMessage Converter",
    category=_CONVERTERS,
    icon="mdi6.email-outline",
    documentation="Makes a message. What arrives at inbody becomes its body. A text at instring may begin "
    "with a JSON object, which becomes its attributes.",
    inputs=ports(inbody=ANY, instring=STRING),
    outputs=ports(out=MESSAGE),
)
TO_BLOB = Operator(
    component="com.sap.util.toBlobConverter",
    label="ToBlob Converter",
    category=_CONVERTERS,
    icon="mdi6.numeric",
    documentation="Turns a value into bytes: text as UTF-8, and a number as eight bytes, big-endian.",
    inputs=ports(ininterface=ANY),
    outputs=ports(outbytearray=BLOB),
)
TO_FILE = Operator(
    component="com.sap.file.toFile",
    label="To File",
    category=_FILES,
    icon="mdi6.file-move-outline",
    documentation="Makes a file message, either from its content or from its path.",
    inputs=ports(in_=ANY, path=ANY),
    outputs=ports(file=FILE),
)
READ_FILE = Operator(
    component="com.sap.file.read",
    label="Read File",
    category=_FILES,
    icon="mdi6.file-import-outline",
    documentation="Reads a file on this computer. If the port error is connected, a file that cannot be "
    "opened is reported there and the graph goes on.",
    inputs=ports(ref=FILE),
    outputs=ports(file=FILE, error=ERROR),
    config=(
        choice("mode", "Read", "With nothing connected to ref, it reads Path once.", (ON_INPUT, READ_ONCE)),
        _PATH,
        flag("outputInBatches", "In batches", "A CSV Parser or Write File gets batches in any case."),
        setting("outputBatchSize", "Batch size", "Such as 64KiB or 1MB.", "1MB"),
    ),
    is_single=True,
)
WRITE_FILE = Operator(
    component="com.sap.file.write",
    label="Write File",
    category=_FILES,
    icon="mdi6.file-export-outline",
    documentation="Writes a file on this computer, and joins its batches. The file appears, whole, when the "
    "graph completes. Until then only a Read File of the same graph sees it.",
    inputs=ports(file=FILE),
    outputs=ports(file=FILE, error=ERROR),
    config=(
        choice(
            "pathMode",
            "Path mode",
            "Dynamic: the message names a file, within Path if that is a folder. What a Read File sends "
            "goes to Path, and replaces the original only if Path is empty.",
            (DYNAMIC, STATIC),
        ),
        _PATH,
        choice("mode", "Mode", "What each message does to the file.", (CREATE_ONLY, OVERWRITE, APPEND)),
        choice("ifExist", "If it exists", "For Create only.", (FAIL, IGNORE, INCREMENT)),
    ),
    writes=True,
    joins_batches=True,
)


def _display(longest: int) -> tuple[Parameter, ...]:
    return (
        number("maxSize", "Longest entry", "Further characters are not shown.", longest, 0, 10**9),
        setting(
            "layout",
            "Layout",
            "%m: the message. %b: its body. %A: its attributes. %h{name}: one of them. %i: number. %d: time.",
            "[%d] %m%n",
        ),
        flag("disable", "Disabled", "Shows nothing, so that no data is kept with the run."),
    )


WIRETAP = Operator(
    component="com.sap.util.wiretap",
    label="Wiretap",
    category=_UTILITIES,
    icon="mdi6.eye-outline",
    documentation="Shows the latest messages, and passes each on unchanged.",
    inputs=ports(in_=ANY),
    outputs=ports(out=ANY),
    config=_display(4092),
)
TERMINAL = Operator(
    component="com.sap.util.terminal",
    label="Terminal",
    category=_UTILITIES,
    icon="mdi6.console",
    documentation="Shows the latest texts. A local run takes no typed input, so out1 sends nothing.",
    inputs=ports(in1="string.*"),
    outputs=ports(out1="string.*"),
    config=_display(1024),
)
TERMINATOR = Operator(
    component="com.sap.util.graphTerminator",
    label="Graph Terminator",
    category=_UTILITIES,
    icon="mdi6.stop-circle-outline",
    documentation="Ends the graph when anything arrives. Pulses and timers stop, and what has been sent is "
    "still delivered. A reader that feeds a writer reads to its end.",
    inputs=ports(stop=ANY),
)
SCRIPT = setting("script", "Script", "The code, or file:// and the path of a file with it.", kind=Kind.CODE)
PYTHON = Operator(
    component="com.sap.system.python3Operator",
    label="Python3 Operator",
    category="Scripts",
    icon="mdi6.language-python",
    documentation="Runs a script in a process of its own, with your rights. Add ports, then use "
    "api.set_port_callback(ports, function), api.send(port, data), api.Message(body, attributes), "
    "api.add_generator, api.add_timer, api.add_shutdown_handler, api.logger and api.config.",
    config=(SCRIPT,),
    is_extensible=True,
)

SAP_OPERATORS = (
    *(CONSTANT, WIRETAP, TERMINAL, TERMINATOR, PYTHON, READ_FILE, WRITE_FILE, TO_FILE),
    *(TO_STRING, TO_MESSAGE, TO_BLOB, *MULTIPLEXERS),
)
