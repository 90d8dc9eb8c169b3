# The judge alone, on answers that were written down. Only the photos say whether they are right.
name: photo-judge
judge:
  model: openai:HuggingFaceTB/SmolVLM-500M-Instruct
  base_url: http://127.0.0.1:8731/v1
  concurrency: 1
  timeout: 10m
criteria:
  matches_photo: {file: matches_photo.yaml}
buckets:
  default: {criteria: [matches_photo]}
cases:
  - {id: red-mug, question: "What colour is this mug?", attachments: [photos/1.png], answer: The mug is red.}
  - {id: blue-mug, question: "What colour is this mug?", attachments: [photos/2.png], answer: The mug is blue.}
