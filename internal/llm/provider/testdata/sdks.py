"""Sends a photo, a PDF and a voice note through each vendor's own SDK: sdks.py URL PHOTO PDF VOICE."""

import base64
import sys
from pathlib import Path

import anthropic
import boto3
import openai
from google import genai
from google.genai import types

url = sys.argv[1]
photo, pdf, voice = (Path(path).read_bytes() for path in sys.argv[2:])
photo64, pdf64, voice64 = (base64.b64encode(data).decode() for data in (photo, pdf, voice))
photo_url, pdf_url = f"data:image/png;base64,{photo64}", f"data:application/pdf;base64,{pdf64}"


def user(*content):
    return [{"role": "user", "content": list(content)}]


client = openai.OpenAI(base_url=url + "/v1", api_key="none")
client.chat.completions.create(
    model="app",
    messages=user(
        {"type": "text", "text": "Look."},
        {"type": "image_url", "image_url": {"url": photo_url}},
        {"type": "file", "file": {"filename": "bill.pdf", "file_data": pdf_url}},
        {"type": "input_audio", "input_audio": {"data": voice64, "format": "wav"}},
    ),
)

image = {"type": "input_image", "image_url": photo_url, "detail": "auto"}
client.responses.create(
    model="app",
    input=[
        *user(
            {"type": "input_text", "text": "Look."},
            image,
            {"type": "input_file", "filename": "bill.pdf", "file_data": pdf_url},
        ),
        {"type": "function_call", "call_id": "c1", "name": "zoom", "arguments": "{}"},
        {
            "type": "function_call_output",
            "call_id": "c1",
            "output": [{"type": "input_text", "text": "Done."}, image],
        },
    ],
)

image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": Path(sys.argv[2])}}
document = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": pdf64}}
anthropic.Anthropic(base_url=url, api_key="none").messages.create(
    model="app",
    max_tokens=100,
    messages=[
        *user({"type": "text", "text": "Look."}, image, document),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "zoom", "input": {}}]},
        *user(
            {
                "type": "tool_result",
                "tool_use_id": "c1",
                "content": [{"type": "text", "text": "Done."}, image],
            }
        ),
    ],
)

google = genai.Client(api_key="none", http_options={"base_url": url})
zoomed = types.FunctionResponsePart.from_bytes(data=photo, mime_type="image/png")
google.models.generate_content(
    model="app",
    contents=[
        types.UserContent(
            [
                "Look.",
                types.Part.from_bytes(data=photo, mime_type="image/png"),
                types.Part.from_bytes(data=pdf, mime_type="application/pdf"),
                types.Part.from_bytes(data=voice, mime_type="audio/wav"),
            ]
        ),
        types.ModelContent([types.Part.from_function_call(name="zoom", args={})]),
        types.UserContent(
            [types.Part.from_function_response(name="zoom", response={"output": "Done."}, parts=[zoomed])]
        ),
    ],
)

image = {"image": {"format": "png", "source": {"bytes": photo}}}
keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, **keys).converse(
    modelId="amazon.nova-pro-v1:0",
    messages=[
        *user(
            {"text": "Look."},
            image,
            {"document": {"format": "pdf", "name": "document 1", "source": {"bytes": pdf}}},
            {"audio": {"format": "wav", "source": {"bytes": voice}}},
        ),
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "zoom", "input": {}}}]},
        *user({"toolResult": {"toolUseId": "c1", "content": [{"text": "Done."}, image]}}),
    ],
)
