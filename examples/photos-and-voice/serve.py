"""Serves a small vision model and Whisper through OpenAI's chat API, on this machine's processor.

pip install torch torchvision transformers pillow num2words
python serve.py
"""

import base64
import functools
import io
import json
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import numpy
import transformers
from PIL import Image

WHISPER_RATE = 16_000


@functools.cache
def load(name: str, kind: str) -> tuple[Any, Any]:
    model = getattr(transformers, kind).from_pretrained(name, dtype="float32")
    return transformers.AutoProcessor.from_pretrained(name), model


def transcribe(name: str, parts: list[dict[str, Any]]) -> tuple[str, int, int]:
    processor, model = load(name, "AutoModelForSpeechSeq2Seq")
    audio = next(part["input_audio"]["data"] for part in parts if part["type"] == "input_audio")
    with wave.open(io.BytesIO(base64.b64decode(audio))) as sound:
        samples = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2") / 32768
        times = numpy.arange(0, len(samples), sound.getframerate() / WHISPER_RATE)
    resampled = numpy.interp(times, numpy.arange(len(samples)), samples)
    inputs = processor(resampled, sampling_rate=WHISPER_RATE, return_tensors="pt")
    tokens = model.generate(**inputs, language="en")[0]
    return processor.decode(tokens, skip_special_tokens=True).strip(), 0, len(tokens)


def look(name: str, parts: list[dict[str, Any]]) -> tuple[str, int, int]:
    processor, model = load(name, "AutoModelForImageTextToText")
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    content = [part if part["type"] == "text" else {"type": "image"} for part in parts]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    inputs = processor(text=prompt, images=images, do_image_splitting=False, return_tensors="pt")
    asked = inputs["input_ids"].shape[1]
    tokens = model.generate(**inputs, max_new_tokens=40, do_sample=False)[0, asked:]
    return processor.decode(tokens, skip_special_tokens=True).strip(), asked, len(tokens)


class Chat(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = request["model"]
        answer = transcribe if "whisper" in name else look
        text, read, written = answer(name, request["messages"][-1]["content"])
        reply = {
            "model": name,
            "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8731), Chat).serve_forever()
