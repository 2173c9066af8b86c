"""Any server with OpenAI's chat completions: OpenAI itself, llama.cpp, Ollama or a gateway."""

import http.client
import ipaddress
import os
import urllib.error
import urllib.parse
import urllib.request

import msgspec

from curator.errors import JudgeUnavailable
from curator.judge.models.model import Answer, Question, Transient, system_with_schema, too_long, unfenced
from curator.language.refusals import is_too_long, is_transient, retry_after
from curator.language.text import count_tokens

_CHECK = "Check judge.url (it usually ends in /v1), judge.model and OPENAI_API_KEY."


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class OpenAIModel:
    name = "openai"

    def __init__(self, url: str, timeout: int) -> None:
        if not url.startswith(("http://", "https://")):
            raise JudgeUnavailable("The openai judge's address does not start with http:// or https://.", _CHECK)
        self._url = url
        self._timeout = timeout
        # What is meant to stay on this machine must not travel through a proxy.
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if is_loopback(url) else None))

    def ask(self, question: Question) -> Answer:
        request = urllib.request.Request(
            f"{self._url}/chat/completions", self._body(question), {"Content-Type": "application/json"}
        )
        if key := os.environ.get("OPENAI_API_KEY", "").strip():
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with self._opener.open(request, timeout=self._timeout) as reply:
                return _answer(question, reply.read())
        except urllib.error.HTTPError as error:
            raise _failure(error) from error
        except urllib.error.URLError as error:
            raise Transient(f"{self._url}: {error.reason}") from error
        except (OSError, http.client.HTTPException) as error:
            raise Transient(f"{self._url}: {error}", maybe_billed=True) from error

    def _body(self, question: Question) -> bytes:
        # OpenAI's reasoning models refuse the older name, and local servers may know no other.
        limit = "max_tokens" if is_loopback(self._url) else "max_completion_tokens"
        body = {
            "messages": [
                # A local server holds the answer to the schema, but does not show it to the model.
                {"role": "system", "content": system_with_schema(question)},
                {"role": "user", "content": question.prompt},
            ],
            limit: question.max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
            },
        }
        if question.model:
            body["model"] = question.model
        return msgspec.json.encode(body)


def is_loopback(url: str) -> bool:
    try:
        host = urllib.parse.urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _answer(question: Question, reply: bytes) -> Answer:
    try:
        completion = msgspec.json.decode(reply, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, UnicodeError, IndexError):
        raise JudgeUnavailable("The server's reply is not a chat completion.", _CHECK) from None
    usage, body = completion.usage or _Usage(), choice.message.content or ""
    # Ollama drops what does not fit, and says nothing. No tokenizer gets two words into a token.
    if 0 < usage.prompt_tokens < len(question.prompt.split()) // 2:
        raise too_long(f"the server read only {usage.prompt_tokens:,} tokens")
    read = usage.prompt_tokens or count_tokens(system_with_schema(question) + question.prompt)
    written = usage.completion_tokens or count_tokens(body)
    if choice.finish_reason == "length" and 0 < usage.completion_tokens < question.max_tokens:
        fault = "the answer was cut off where the model's context ends; lower judge.batch_characters"
    elif choice.finish_reason == "length":
        fault = "the answer was cut off"
    elif choice.message.refusal or choice.finish_reason == "content_filter":
        fault = "the model refused"
    else:
        fault = ""
    return Answer(unfenced(body), read, written, fault)


def _failure(error: urllib.error.HTTPError) -> Exception:
    with error:
        said = " ".join(error.read(4096).decode(errors="replace").split())
    cause = f"The server answered {error.code}: {said[:200]}"
    if error.code == 413 or is_too_long(said):
        return too_long(said)
    if is_transient(error.code) and "insufficient_quota" not in said:
        return Transient(cause, retry_after(error.headers.get("retry-after", "")))
    return JudgeUnavailable(cause, _CHECK)
