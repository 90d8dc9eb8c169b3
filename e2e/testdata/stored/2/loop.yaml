name: loop
labels: labels/loop/*.jsonl
cases:
  - {id: single, question: Find order 12., expected: {must_call: [find_order]}}
  - {id: together, question: Track order 12.}
  - {id: talk, user_turns: [Track order 12., Thanks., Find order 12.]}
target:
  model: openai:app
  base_url: "${FAKE}"
  system: You work in a shop.
  tools:
    - {name: find_order, parameters: {type: object}, result: {status: paid}}
    - {name: find_parcel, parameters: {type: object}, result: in Brno}
variants:
  plain: {}
  terse: {model: "openai:terse"}
judge: {model: "openai:judge", base_url: "${FAKE}"}
criteria:
  helpful: {pass: Helps the user., fail: Does not help.}
