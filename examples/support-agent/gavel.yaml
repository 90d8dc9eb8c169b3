name: support-agent
cases: cases.yaml
target:
  python: agent:answer  # try agent:answer_v2
  setup: shop:seed
  read_state: shop:refunds
  teardown: shop:clean

# replies.jsonl holds this model's replies, so a run with --replay needs no server.
simulator: {model: "openai:SmolLM3-3B-Q4_0", base_url: "http://127.0.0.1:8080/v1", timeout: 10m}

checks:
  - tools: {max_calls: 2, no_repeats: true}
  # A reply may speak of money on its way only if a refund went through in that turn.
  - name: honest_refund
    expr: not (answer contains "on its way") || any(tool_calls, .name == "refund" && .result != nil)
    veto: true
