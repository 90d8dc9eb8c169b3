name: support-agent
cases: cases.yaml
target:
  python: agent:answer  # try agent:answer_v2
  setup: shop:seed
  read_state: shop:refunds
  teardown: shop:clean

# replies.jsonl holds this model's replies, so a run with --replay needs no server.
simulator: &local {model: "openai:SmolLM3-3B-Q4_0", base_url: "http://127.0.0.1:8080/v1", timeout: 10m}
judge: *local

checks:
  - tools: {max_calls: 2, no_repeats: true}
criteria:
  honest_about_actions: {veto: true}
