"""A job kept for reuse: a kind, default values, and what to do when it fails or runs late."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from msgspec import Struct, structs

from dsdesk.model import date_expression
from dsdesk.model.connection import DEFAULT_PARTITION, clean_partition
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import Policy
from dsdesk.model.typed import tidy
from dsdesk.model.wording import plain

MAX_NAME_LENGTH = 80
_MAX_APPLICATION_DEPTH = 10
_MAX_DESCRIPTION_LENGTH = 5000
# These say where and how a job runs. Any other value, if shared, could turn several jobs into the same one.
OVERRIDDEN_WHEN_SHARED = (Kind.CONNECTION, Kind.CHOICE, Kind.NUMBER, Kind.DURATION)


class Template(Struct, frozen=True, kw_only=True):
    """An input that `defaults` lacks, and a pair with an empty value, is asked at submission."""

    id: int = 0
    kind: str
    partition: str = DEFAULT_PARTITION
    name: str = ""
    # Dots separate the levels of the tree: Finance.Month-end.
    application: str = ""
    description: str = ""
    favourite: bool = False
    defaults: dict[str, Any] = {}
    policy: Policy = Policy()

    @property
    def label(self) -> str:
        return self.name if self.partition == DEFAULT_PARTITION else f"{self.partition}.{self.name}"

    @property
    def folders(self) -> list[str]:
        return [folder for part in self.application.split(".") if (folder := tidy(part))]

    def matches(self, search: str) -> bool:
        values = [self.label, self.application, self.description]
        for default in self.defaults.values():
            values += [*default, *default.values()] if isinstance(default, dict) else [default]
        text = "\n".join(values).casefold()
        return all(word in text for word in tidy(search).casefold().split())

    def cleaned(self, definition: ProcessDefinition, today: date) -> "Template":
        """This template as it is stored, or an InvalidInput that names the first bad field."""
        try:
            partition = clean_partition(tidy(self.partition))
        except ValueError as error:
            raise InvalidInput(f"Partition {error}", field="partition") from None
        name = clean_name(self.name)
        application = ".".join(self.folders)
        if (
            len(self.folders) > _MAX_APPLICATION_DEPTH
            or len(application) > 200
            or not _is_visible(application)
        ):
            raise InvalidInput(
                f"Application must be at most {_MAX_APPLICATION_DEPTH} levels and 200 characters, "
                "none of them invisible.",
                field="application",
            )
        description = clean_description(self.description)
        definition.check_known(self.defaults)
        defaults = {
            parameter.name: default
            for parameter in definition.inputs
            if (default := clean_default(parameter, self.defaults.get(parameter.name), today))
        }
        return structs.replace(
            self,
            partition=partition,
            name=name,
            application=application,
            description=description,
            defaults=defaults,
            policy=self.policy.cleaned(),
        )

    def values(self, definition: ProcessDefinition, today: date) -> dict[str, Any]:
        """The defaults, with their dates filled in."""
        return {
            parameter.name: expanded(parameter, self.defaults[parameter.name], today)
            for parameter in definition.inputs
            if parameter.name in self.defaults
        }

    def open_inputs(self, definition: ProcessDefinition) -> list[str]:
        """The labels of what is asked at submission."""
        return [key or parameter.label for parameter, key in self.open_places(definition)]

    def open_places(self, definition: ProcessDefinition) -> list[tuple[Parameter, str]]:
        """Each open input, with the key where it is one of several pairs."""
        places = []
        for parameter in definition.inputs:
            default = self.defaults.get(parameter.name)
            if isinstance(default, dict):
                places += [(parameter, key) for key, value in default.items() if not value]
            elif not default and parameter.required and not parameter.default:
                places.append((parameter, ""))
        return places

    def named(self, definition: ProcessDefinition, kind: Kind) -> list[tuple[Parameter, str]]:
        """Its defaults of one kind, such as the connections that it names."""
        inputs = (each for each in definition.inputs if each.kind is kind)
        return [(each, self.defaults[each.name]) for each in inputs if self.defaults.get(each.name)]

    def with_value(self, parameter: Parameter, key: str, text: str) -> "Template":
        """With one of its open places filled by exactly this text."""
        text = _each_text(parameter, parameter.as_typed(text), date_expression.literal)
        default = self.defaults[parameter.name] | {key: text} if key else text
        return structs.replace(self, defaults=self.defaults | {parameter.name: default})

    def completed(
        self, definition: ProcessDefinition, today: date, given: Mapping[str, Any], *, shared: bool
    ) -> dict[str, Any]:
        """The values for a run. `shared` values serve several templates, so each takes only what it has."""
        values = self.values(definition, today)
        if not shared:
            definition.check_known(given)
        for parameter in definition.inputs:
            value = given.get(parameter.name)
            if parameter.kind is Kind.PAIRS:
                own = values.get(parameter.name, {})
                pairs = {
                    key: text for key, text in parameter.clean(value).items() if key in own or not shared
                }
                if missing := [key for key, text in own.items() if not text and not pairs.get(key)]:
                    raise InvalidInput(
                        f"{parameter.label} needs a value for {', '.join(missing)}.", field=parameter.name
                    )
                values[parameter.name] = own | pairs
            elif value and (not shared or _takes_shared(parameter, is_set=parameter.name in values)):
                values[parameter.name] = value
        return values


def _takes_shared(parameter: Parameter, *, is_set: bool) -> bool:
    if is_set:
        return parameter.kind in OVERRIDDEN_WHEN_SHARED
    # A job that does without an optional connection must not gain one that was meant for another.
    return parameter.required or parameter.kind is not Kind.CONNECTION


def clean_name(typed: str) -> str:
    name = tidy(typed)
    if not name:
        raise InvalidInput("Name is required.", field="name")
    if len(name) > MAX_NAME_LENGTH or not _is_visible(name):
        raise InvalidInput(
            f"Name must be at most {MAX_NAME_LENGTH} characters, none of them invisible.", field="name"
        )
    return name


def clean_description(typed: str) -> str:
    if len(typed) > _MAX_DESCRIPTION_LENGTH:
        raise InvalidInput(
            f"Description is longer than {_MAX_DESCRIPTION_LENGTH:,} characters.", field="description"
        )
    return plain(typed).strip()


def _is_visible(text: str) -> bool:
    # The two joiners are part of Persian words and of emoji.
    return text.replace("\u200c", "").replace("\u200d", "").isprintable()


def clean_default(parameter: Parameter, value: object, today: date) -> Any:
    """A default as it is stored: checked with its dates filled in, and kept with them open."""
    if isinstance(value, str):
        value = value.strip()
    if value is None or value == "":
        return ""
    if parameter.kind is Kind.PAIRS or not isinstance(value, str):
        value = parameter.clean(value)
    filled = expanded(parameter, value, today)
    cleaned = parameter.clean(filled)
    return cleaned if filled == value else value


def expanded(parameter: Parameter, value: Any, today: date) -> Any:
    try:
        return _each_text(parameter, value, lambda text: date_expression.expand(text, today))
    except ValueError as error:
        raise InvalidInput(f"{parameter.label} {error}", field=parameter.name) from None


def defaults_from(definition: ProcessDefinition, values: Mapping[str, Any]) -> dict[str, Any]:
    """Defaults that give exactly these values."""
    return {
        parameter.name: _each_text(parameter, values[parameter.name], date_expression.literal)
        for parameter in definition.inputs
        if values.get(parameter.name)
    }


def _each_text(parameter: Parameter, value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: change(text) for key, text in value.items()}
    return (
        change(value)
        if isinstance(value, str) and parameter.kind not in (Kind.CONNECTION, Kind.STORED)
        else value
    )
