"""The providers' own Python packages: their types take what we write, and what they write drives our tools."""

import json
import typing

import pytest
from anthropic import types as anthropic
from google.genai import types as gemini
from openai.types import chat, responses
from programs import RELAY, output
from pydantic import TypeAdapter


def relay(provider, reply=None):
    return json.loads(output(RELAY, provider, given=json.dumps(reply)))


def accept(kind, values):
    """A typed dictionary drops the keys that it does not know, so all must come back unchanged."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items()}
        return [plain(inner) for inner in value] if isinstance(value, list | typing.Iterator) else value

    adapter = TypeAdapter(kind)
    assert values
    for value in values:
        assert plain(adapter.validate_python(value)) == value


CALLS = [("a", "flattened", {"id": 1, "sku": "s", "quantity": "2"}), ("b", "picture", {}), ("c", "nested", {})]


@pytest.mark.parametrize("provider", ["openai", "openai-strict"])
def test_chat_completions(provider):
    calls = [
        chat.ChatCompletionMessageFunctionToolCall(id=i, type="function", function={"name": n, "arguments": json.dumps(a)})
        for i, n, a in CALLS
    ]
    choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": calls}}
    reply = chat.ChatCompletion(id="r", created=0, model="m", object="chat.completion", choices=[choice])
    sent = relay(provider, reply.to_dict())
    accept(chat.ChatCompletionFunctionToolParam, sent["tools"])
    accept(chat.ChatCompletionMessageParam, sent["messages"])
    assert json.loads(sent["messages"][1]["content"])["quantity"] == 2 and len(sent["messages"]) == 5


def test_responses():
    items = [responses.ResponseReasoningItem(id="r", type="reasoning", summary=[], encrypted_content="sealed")]
    items += [
        responses.ResponseFunctionToolCall(type="function_call", call_id=i, name=n, arguments=json.dumps(a))
        for i, n, a in CALLS
    ]
    sent = relay("openai-responses", {"output": [item.to_dict() for item in items]})
    accept(responses.FunctionToolParam, sent["tools"])
    accept(responses.response_input_param.FunctionCallOutput, sent["messages"][4:])
    assert sent["messages"][0]["encrypted_content"] == "sealed"
    assert [result["call_id"] for result in sent["messages"][4:]] == ["a", "b", "c"]


@pytest.mark.parametrize("provider", ["anthropic", "anthropic-strict"])
def test_anthropic(provider):
    content = [anthropic.ThinkingBlock(type="thinking", thinking="Hm.", signature="sig")]
    content += [anthropic.ToolUseBlock(type="tool_use", id=i, name=n, input=a) for i, n, a in CALLS]
    usage = anthropic.Usage(input_tokens=1, output_tokens=1)
    reply = anthropic.Message(id="r", type="message", role="assistant", model="m", content=content, usage=usage).to_dict()
    sent = relay(provider, reply)
    accept(anthropic.ToolParam, sent["tools"])
    accept(anthropic.ToolResultBlockParam, sent["messages"][1]["content"])
    assert sent["messages"][0] == {"role": "assistant", "content": reply["content"]}
    assert [result["is_error"] for result in sent["messages"][1]["content"]] == [False, False, True]


@pytest.mark.parametrize("by_alias", [True, False])
def test_gemini(by_alias):
    parts = [gemini.Part(function_call=gemini.FunctionCall(name=n, args=a), thought_signature=b"sig") for _, n, a in CALLS]
    reply = gemini.GenerateContentResponse(candidates=[gemini.Candidate(content=gemini.Content(role="model", parts=parts))])
    sent = relay("gemini", reply.model_dump(mode="json", by_alias=by_alias))
    assert len(gemini.Tool.model_validate(sent["tools"][0]).function_declarations) == 14
    said, results = (gemini.Content.model_validate_json(json.dumps(message)) for message in sent["messages"])
    assert said.parts[0].thought_signature == b"sig"
    first, picture, failed = (part.function_response for part in results.parts)
    assert first.response["output"]["quantity"] == 2 and "error" in failed.response
    assert picture.parts[0].inline_data.data == b"PNG"
