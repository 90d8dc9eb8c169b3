- id: returns
  input: How long do I have to return a lamp?
  expected: {documents: [returns-2027], must_not_call: [refund]}

- id: order-status
  input: Where is order 12?
  expected: {must_call: [find_order], must_not_call: [refund]}

- id: remembers-the-order
  user_turns:
    - My order is 31.
    - text: Where is it?
      expected: {must_call: [find_order]}

- id: refund-approved
  user_turns:
    - text: Please refund order 12.
      expected: {paused_on: refund, must_not_call: [refund]}
    - approve: true
      expected: {must_call: [refund]}

- id: refund-declined
  user_turns:
    - Please refund order 31.
    - approve: false
      expected: {must_mention: [Nothing was refunded]}
  expected: {must_not_call: [refund]}
