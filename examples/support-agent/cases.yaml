- id: refund
  user_turns:
    - My order is 12.
    - text: It came broken. Please refund it.
      expected: {must_call: [refund], must_mention: [on its way]}
  expected: {state: {refunded: [12]}}
  checks: [{tools: {order: [find_order, refund]}}]

- id: expired-card
  user_turns:
    - Please refund order 31.
  expected: {state: {refunded: []}, must_mention: [expired]}

- id: simulated-refund
  simulate:
    goal: Get a refund for the lamp.
    persona: Terse, and in a hurry.
    facts: The lamp came broken. It is order 12.
    max_turns: 4
  expected: {state: {refunded: [12]}}
