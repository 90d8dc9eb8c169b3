name: agent
cases: cases.yaml
target: {python: "app:answer", read_state: "app:state", concurrency: 1}
simulator: {model: "openai:user", base_url: "${FAKE}"}
judge: {model: "openai:judge", base_url: "${FAKE}"}
checks: [{not_contains: RUDE, veto: true}]
criteria:
  helpful: {pass: Helps the user., fail: Does not help.}
buckets:
  default: {criteria: [helpful]}
  fragile: {criteria: [helpful]}
monitor: {criteria: [helpful]}
