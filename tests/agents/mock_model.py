"""A scripted model that speaks four vendors' APIs, and records what it is sent.

As a program, it serves on loopback while one agent client runs: `mock_model.py JOB.json RESULT.json`.
"""

import json
import os
import re
import select
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8641  # the network namespace is the run's own, so the port is always free
URL = f"http://127.0.0.1:{PORT}"


def events(*records, named=False):
    return "".join((f"event: {each['type']}\n" if named else "") + f"data: {json.dumps(each)}\n\n" for each in records)


def anthropic(request, call, text, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "usage": usage}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    return events(
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
        named=True,
    )


def responses(request, call, text, number):
    if call is None:
        content = [{"type": "output_text", "text": text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    elif isinstance(call["arguments"], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call["name"]}
        item["input"] = call["arguments"]
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", **call}
        item["arguments"] = json.dumps(call["arguments"])
    response = {"id": f"resp_{number}"}
    return events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
        named=True,
    )


def gemini(request, call, text, number):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return events({"candidates": [candidate], "usageMetadata": usage})


def chat(request, call, text, number):
    message = {"role": "assistant", "content": None if call else text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    head = {"id": f"chat_{number}", "created": 1, "model": "mock"}
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    if not request.get("stream"):
        whole = {**head, "object": "chat.completion", "choices": [{**end, "message": message}], "usage": usage}
        return json.dumps(whole)
    head["object"] = "chat.completion.chunk"
    first = {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}
    return events(first, {**head, "choices": [{**end, "delta": {}}], "usage": usage}) + "data: [DONE]\n\n"


APIS = {"/v1/messages": anthropic, "/v1/responses": responses, ":streamGenerateContent": gemini, "/completions": chat}


class Model(ThreadingHTTPServer):
    """A request that offers tools gets the next scripted call. Any other, or one after the last call, gets `reply`.

    A request without tools is taken for an agent's own side job, such as a title, unless `needs_tools` is false.
    """

    def __init__(self, calls, reply, needs_tools=True):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.calls, self.reply, self.requests = list(calls), reply, []
        self.needs_tools = needs_tools

    def answer(self, api, request):
        working = bool(request.get("tools")) or api is responses or not self.needs_tools
        if working:
            self.requests.append(request)
        call = self.calls.pop(0) if working and self.calls else None
        return api(request, call, self.reply if working else "Title", len(self.requests))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for end, api in APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        body = self.server.answer(api, request).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if body.startswith(b"{") else "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


def watch_terminal(command, wanted, seconds=90):
    """Run a command in a terminal until it shows some words. Return what it showed, without spacing or colours."""
    import pty  # these two exist only on Unix
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    environment = {**os.environ, "TERM": "xterm-256color"}
    client = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    data, shown, deadline = b"", "", time.monotonic() + seconds
    while wanted not in shown and time.monotonic() < deadline and client.poll() is None:
        if select.select([ours], [], [], 0.3)[0]:
            data += (chunk := os.read(ours, 65536))
            if b"\x1b[6n" in chunk:  # it asks where the cursor is
                os.write(ours, b"\x1b[1;1R")
            shown = re.sub(r"\x1b\[[0-9;?<>=]*[a-zA-Z]|\s", "", data.decode(errors="replace"))
    client.kill()
    return shown


def main(job_file, result_file):
    job = json.loads(Path(job_file).read_text())
    model = Model(job["calls"], job["reply"], job["needs_tools"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    if "watch_for" in job:
        Path(result_file).write_text(json.dumps(watch_terminal(job["command"], job["watch_for"])))
        return
    # A file, not a pipe: a client may leave a child behind that keeps its output open.
    log = Path(result_file).with_suffix(".log")
    with log.open("wb") as stream:
        ended = subprocess.run(job["command"], stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
    result = {"code": ended.returncode, "output": log.read_text(errors="replace"), "requests": model.requests}
    Path(result_file).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
