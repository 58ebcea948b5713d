"""Our names and shapes, held against the schema that the pinned Codex generates."""

import json

import jsonschema
import msgspec
import pytest
from msgspec import inspect

from hooks.codex.server import dialect
from scenes.messages import Answer
from scenes.model import Ending
from tests.rig.agents import add_codex
from tests.rig.desk import Desk

CALLS = {call.method: call for call in dialect.RpcCall.__subclasses__()}
SCALARS = {inspect.StrType: "string", inspect.IntType: "integer", inspect.BoolType: "boolean"}


class Schema:
    def __init__(self, folder):
        self.files = {path.stem: json.loads(path.read_text()) for path in folder.rglob("*.json")}

    def params(self, direction, method):
        """The name of a method's parameters."""
        (entry,) = [
            e for e in self.files[direction]["oneOf"] if e["properties"]["method"]["enum"] == [method]
        ]
        return entry["properties"]["params"]["$ref"].rpartition("/")[2]

    def reply(self, direction, method):
        return self.files[self.params(direction, method).removesuffix("Params") + "Response"]

    def words(self, name):
        root = (
            self.files["ServerNotification"]["definitions"] | self.files["HooksListResponse"]["definitions"]
        )
        options = variants(root[name], {"definitions": root})
        return {word for each in options for word in each.get("properties", {}).get("type", each)["enum"]}


@pytest.fixture(scope="module")
def schema():
    with Desk() as desk:
        add_codex(desk)
        desk.spawn(
            "codex", "app-server", "generate-json-schema", "--experimental", "--out", "."
        ).communicate()
        return Schema(desk.project)


def variants(node, root):
    if "$ref" in node:
        return variants(root["definitions"][node["$ref"].rpartition("/")[2]], root)
    if options := node.get("oneOf") or node.get("anyOf") or node.get("allOf"):
        return [
            each
            | {"properties": node.get("properties", {}) | each.get("properties", {})}
            | {"required": node.get("required", []) + each.get("required", [])}
            for option in options
            for each in variants(option, root)
        ]
    if isinstance(node["type"], list):
        return [node | {"type": name} for name in node["type"]]
    return [node]


def can_read(ours, node, root):
    if isinstance(ours, inspect.AnyType):
        return
    theirs = variants(node, root)
    options = ours.types if isinstance(ours, inspect.UnionType) else [ours]
    names = SCALARS | {inspect.NoneType: "null", inspect.ListType: "array", inspect.StructType: "object"}
    readers = {names[type(option)]: option for option in options}
    assert {each["type"] for each in theirs} <= readers.keys(), (ours, node)
    for each in theirs:
        if each["type"] == "array":
            can_read(readers["array"].item_type, each["items"], root)
    objects = [each for each in theirs if each["type"] == "object"]
    for field in readers["object"].fields if objects else []:
        having = [each for each in objects if field.encode_name in each["properties"]]
        assert having, f"Codex has no {field.encode_name}"
        assert not field.required or all(field.encode_name in each["required"] for each in objects)
        for each in having:
            can_read(field.type, each["properties"][field.encode_name], root)


@pytest.mark.parametrize("method", CALLS)
def test_what_we_call_and_what_comes_back(schema, method):
    shape = CALLS[method]
    values = {f.name: "x" if f.type is str else ["x"] for f in msgspec.structs.fields(shape) if f.required}
    call = msgspec.to_builtins(dialect.initialize() if shape is dialect.Initialize else shape(**values))
    theirs = schema.files[schema.params("ClientRequest", method)]
    jsonschema.validate(call, theirs)
    assert call.keys() <= theirs["properties"].keys()
    reply = schema.reply("ClientRequest", method)
    can_read(inspect.type_info(shape.result), reply, reply)


@pytest.mark.parametrize("method", dialect.NOTIFICATIONS | dialect.REQUESTS)
def test_what_we_are_told_and_asked(schema, method):
    direction = "ServerRequest" if method in dialect.REQUESTS else "ServerNotification"
    theirs = schema.files[schema.params(direction, method)]
    can_read(inspect.type_info((dialect.NOTIFICATIONS | dialect.REQUESTS)[method]), theirs, theirs)


def test_what_we_answer(schema):
    answers = [Answer("1", Ending.CHOSEN, 1, index) for index in (0, 1)]
    verdicts = list(map(dialect.verdict, answers))
    special = {
        dialect.UserInput: [dialect.answers({"q": ["This", "and that"]})],
        dialect.Elicitation: list(map(dialect.tool_verdict, answers)),
    }
    for method, shape in dialect.REQUESTS.items():
        for reply in special.get(shape, verdicts):
            jsonschema.validate(reply, schema.reply("ServerRequest", method))


def test_the_words_we_compare_with(schema):
    assert {dialect.ACTIVE, dialect.NOT_LOADED, dialect.SYSTEM_ERROR} <= schema.words("ThreadStatus")
    assert {dialect.ON_APPROVAL, dialect.ON_USER_INPUT} == schema.words("ThreadActiveFlag")
    outcomes = {dialect.IN_PROGRESS, dialect.COMPLETED, dialect.INTERRUPTED, dialect.FAILED}
    assert outcomes == schema.words("TurnStatus")
    assert set(dialect.TRUSTED) <= schema.words("HookTrustStatus")
    assert all(schema.params("ServerNotification", method) for method in dialect.UNWANTED)
    assert all(schema.params("ServerRequest", method) for method in dialect.FOR_PROGRAMS)


@pytest.mark.parametrize("fields", [[("threadName", str)], [("threadId", int)], [("title", str, "")]])
def test_a_drift_is_noticed(schema, fields):
    theirs = schema.files[schema.params("ServerNotification", "thread/name/updated")]
    with pytest.raises(AssertionError):
        can_read(inspect.type_info(msgspec.defstruct("Drifted", fields)), theirs, theirs)


# These name the request, or are offers that only another decision than ours would take up.
GRANT_NOTHING = {
    *("approvalId", "itemId", "turnId", "startedAtMs", "commandActions", "availableDecisions"),
    *("proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments"),
}


@pytest.mark.parametrize("method", [method for method in dialect.REQUESTS if method.endswith("Approval")])
def test_no_field_of_an_approval_goes_unread(schema, method):
    ours = {field.encode_name for field in msgspec.structs.fields(dialect.REQUESTS[method])}
    theirs = schema.files[schema.params("ServerRequest", method)]["properties"]
    assert theirs.keys() - ours <= GRANT_NOTHING
