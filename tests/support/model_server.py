"""A scripted model behind Anthropic's Messages API, chat completions, and the APIs that Codex and Gemini CLI speak."""

import json
import uuid
from dataclasses import dataclass, field

from tests.support.loopback import Loopback


@dataclass
class Reply:
    text: str = "OK."
    tool: tuple | None = None
    stop: str = "end_turn"
    status: int = 200
    headers: dict = field(default_factory=dict)


def events(items):
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


class ModelServer(Loopback):
    """`script` takes a request's body and gives a Reply."""

    def __init__(self, script=lambda body: Reply()):
        self.script = script
        self.requests = []
        self.headers = []
        super().__init__()

    def environment(self, box):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": box.env["TMPDIR"],
            "XDG_RUNTIME_DIR": box.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def handle(self, method, path, headers, body):
        path = path.partition("?")[0]
        if method != "POST" or not path.endswith(("/v1/messages", "/responses", "/chat/completions", "enerateContent")):
            return 404, {}, {}
        self.requests.append(body)
        self.headers.append(headers)
        reply = self.script(body)
        if reply.status != 200:
            error = {"type": "api_error", "code": reply.status, "message": reply.text}
            return reply.status, {"type": "error", "error": error}, reply.headers
        if path.endswith("/chat/completions"):
            return 200, _completion(body, reply), {}
        if path.endswith("/responses"):
            return 200, _responses(reply), {"Content-Type": "text/event-stream"}
        if path.endswith("enerateContent"):
            return _gemini(reply, streamed="stream" in path)
        message = self.message(body, reply)
        return (
            (200, _streamed(message), {"Content-Type": "text/event-stream"})
            if body.get("stream")
            else (200, message, {})
        )

    def message(self, body, reply):
        block = {"type": "text", "text": reply.text}
        if reply.tool:
            block = {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex}",
                "name": reply.tool[0],
                "input": reply.tool[1],
            }
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [block],
            "stop_reason": "tool_use" if reply.tool else reply.stop,
            "stop_sequence": None,
            "usage": {"input_tokens": len(json.dumps(body)) // 3, "output_tokens": len(json.dumps(block)) // 3},
        }


def _streamed(message):
    block = message["content"][0]
    if block["type"] == "text":
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return events(
        [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
            {"type": "message_stop"},
        ]
    )


def _completion(body, reply):
    finish = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}[reply.stop]
    return {
        "choices": [{"message": {"role": "assistant", "content": reply.text}, "finish_reason": finish}],
        "usage": {"prompt_tokens": len(json.dumps(body)) // 3, "completion_tokens": len(reply.text) // 3},
    }


def _responses(reply):
    item = {
        "type": "message",
        "role": "assistant",
        "id": f"msg_{uuid.uuid4().hex}",
        "content": [{"type": "output_text", "text": reply.text}],
    }
    if reply.tool:
        namespace, _, name = reply.tool[0].rpartition(".")  # Codex keeps each MCP server's tools in a namespace.
        item = {
            "type": "function_call",
            "call_id": f"call_{uuid.uuid4().hex}",
            "name": name,
            "arguments": json.dumps(reply.tool[1]),
        } | ({"namespace": namespace} if namespace else {})
    usage = {"input_tokens": 1000, "output_tokens": 10, "total_tokens": 1010}
    return events(
        [
            {"type": "response.created", "response": {"id": "resp"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp", "usage": usage}},
        ]
    )


def _gemini(reply, streamed):
    part = {"functionCall": {"name": reply.tool[0], "args": reply.tool[1]}} if reply.tool else {"text": reply.text}
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 10, "totalTokenCount": 1010}
    answer = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }
    return (
        (200, f"data: {json.dumps(answer)}\n\n", {"Content-Type": "text/event-stream"})
        if streamed
        else (200, answer, {})
    )


def in_order(*replies):
    """A script that gives these replies to the requests that offer tools, then says OK."""
    left = list(replies)
    return lambda body: left.pop(0) if left and body.get("tools") else Reply()


def judging(*operations):
    """A script that answers the judge, for every model judge alike."""

    def script(body):
        answer = {"operations": list(operations)}
        if any(tool.get("name") == "StructuredOutput" for tool in body.get("tools", ())):
            return Reply(tool=("StructuredOutput", answer))
        return Reply(json.dumps(answer))

    return script


def operation(quote, text, verb="add", **fields):
    defaults = {"target": None, "category": "preference", "everywhere": False, "importance": 0.8, "repeats": []}
    return (
        dict.fromkeys(("name", "command", "error", "remedy"), "")
        | defaults
        | {"verb": verb, "quote": quote, "text": text}
        | fields
    )
