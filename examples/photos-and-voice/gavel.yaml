# A vision model reads customers' photos, and a judge holds each answer against the photo.
name: photos
target:
  model: openai:HuggingFaceTB/SmolVLM-500M-Instruct
  base_url: http://127.0.0.1:8731/v1
  prompt: "{question} Answer in a full sentence."
  concurrency: 1
  timeout: 10m
judge:
  model: openai:HuggingFaceTB/SmolVLM-500M-Instruct
  base_url: http://127.0.0.1:8731/v1
criteria:
  matches_photo: {file: matches_photo.yaml}
buckets:
  default: {criteria: [matches_photo]}
cases:
  - id: red-mug
    question: What colour is this mug?
    attachments: [photos/1.png]
    must_mention: [red]
  - id: blue-mug
    question: What colour is this mug?
    attachments: [photos/2.png]
    must_mention: [blue]
