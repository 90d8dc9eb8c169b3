prompts: $PROMPTS
providers:
  - id: openai:chat:app
    config: {apiBaseUrl: "$URL", apiKey: none}
defaultTest:
  options:
    provider:
      id: openai:chat:judge
      config: {apiBaseUrl: "$URL", apiKey: none}
  assert:
    - type: llm-rubric
      value: "Every claim in the answer is supported by this context: {{context}}"
tests: file://cases.jsonl
