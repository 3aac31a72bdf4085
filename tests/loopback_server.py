"""A stand-in for vLLM, or for a server with OpenAI's protocol alone, round a model in this process."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch


class LoopbackServer(ThreadingHTTPServer):
    """`trouble` is given each request's path. It may return a status and a body, or "drop"."""

    request_queue_size = 64

    def __init__(self, model, tokenizer, owner="vllm", names=("tiny",), key=None, limit=256):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.tokenizer, self.key, self.lock = model, tokenizer, key, threading.Lock()
        self.cards = [{"id": name, "owned_by": owner, "max_model_len": limit} for name in names]
        self.address, self.trouble = f"http://127.0.0.1:{self.server_port}", lambda path: None
        self.asked, self.keys, self.takes_token_ids = [], set(), True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        if path == "/v1/models":
            return {"data": self.cards}
        if path == "/tokenize":
            return {"tokens": self.ids(body)}
        if path == "/detokenize":
            return {"prompt": self.tokenizer.decode(body["tokens"])}
        self.asked.append(body)
        with torch.no_grad():
            logs = self.model(torch.tensor([self.ids(body)]), logits_to_keep=1).logits[0, -1].log_softmax(0)
        top = (self.takes_token_ids and body.get("logprob_token_ids")) or logs.topk(20).indices.tolist()
        spelt = "token_id:{}".format if body.get("return_tokens_as_token_ids") else self.tokenizer.decode
        if path == "/v1/completions":
            return {"choices": [{"logprobs": {"top_logprobs": [{spelt(id_): float(logs[id_]) for id_ in top}]}}]}
        entries = [{"token": spelt(id_), "logprob": float(logs[id_])} for id_ in top]
        return {"choices": [{"logprobs": {"content": [{"top_logprobs": entries}]}}]}

    def ids(self, body):
        if "messages" in body:
            options = {"add_generation_prompt": body.get("add_generation_prompt", True)}
            options |= body.get("chat_template_kwargs", {})
            text = self.tokenizer.apply_chat_template(body["messages"], tokenize=False, **options)
            return self.tokenizer(text, add_special_tokens=False).input_ids
        if isinstance(body["prompt"], list):
            return body["prompt"]
        return self.tokenizer(body["prompt"], add_special_tokens=body.get("add_special_tokens", True)).input_ids


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server, key = self.server, self.headers.get("authorization")
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        with server.lock:
            server.keys.add(key)
            found = server.trouble(self.path)
            if found is None and server.key and key != f"Bearer {server.key}":
                found = 401, f"Wrong key: {key}"
            found = found or (200, server.answer(self.path, body))
        if found == "drop":
            self.close_connection = True
            return
        content = json.dumps(found[1]).encode()
        self.send_response(found[0])
        for name, value in {"content-length": len(content), "retry-after": 0, "location": found[1]}.items():
            if name != "location" or found[0] == 307:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
