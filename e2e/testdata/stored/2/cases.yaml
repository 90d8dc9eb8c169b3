- {id: plain, question: Hi, locale: en}
- {id: documents, question: "Do you ship to Norway?", locale: en, reference: No., expected: {must_not_call: [refund]}}
- {id: calls, question: My order is 12., locale: en, expected: {must_call: [find_order]}}
- {id: preface, question: Refund order 12., locale: en, expected: {state: {refunded: [12]}}}
- id: history
  locale: en
  messages:
    - {role: user, content: "Where is order 7?"}
    - {role: assistant, content: Let me look., tool_calls: [{id: h, type: function, function: {name: find_order, arguments: '{"order":7}'}}]}
    - {role: tool, tool_call_id: h, content: shipped}
    - {role: assistant, content: It has left.}
    - {role: user, content: "Do you ship to Chile?"}
- id: scripted
  locale: en
  user_turns:
    - My order is 12.
    - "Do you ship to Norway?"
    - {text: Please refund it., expected: {must_call: [refund]}}
  expected: {state: {refunded: [12]}}
  checks: [{tools: {order: [find_order, refund]}}]
- id: simulated
  locale: en
  simulate: {goal: Get a refund for the lamp., persona: Terse., facts: It is order 12., max_turns: 4}
  expected: {state: {refunded: [12]}}
- {id: broken, locale: en, bucket: fragile, user_turns: [My order is 12., Now crash.]}
- {id: hidden, split: holdout, locale: en, question: "Do you ship to Atlantis?"}
