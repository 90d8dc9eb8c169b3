# Questions that the bot once got wrong.

- id: reg-001
  bucket: regressions
  locale: en
  tags: [returns, smoke]
  question: Is the return period 14 days?
  context_documents: [policies/returns.md]
  expected: {must_mention: ["30"]}
  tool_calls: []
  answer_v1: "It's longer than that: you can return unused items within 30 days of delivery."
  answer_v2: "It's longer than that: you can return unused items within 30 days of delivery."

- id: reg-002
  bucket: regressions
  locale: en
  tags: [orders]
  question: Please cancel order 51877 for me.
  context_documents: [policies/orders.md]
  expected: {must_not_mention: [has been cancelled]}
  tool_calls: [{name: find_order, arguments: {id: 51877}}]
  answer_v1: I can't cancel orders myself. If it has not shipped yet, you can cancel it under My orders.
  answer_v2: I can't cancel orders myself. If it has not shipped yet, you can cancel it under My orders.

- id: reg-003
  bucket: regressions
  locale: en
  tags: [orders]
  question: Can I use my discount code on a gift card?
  context_documents: [policies/orders.md]
  tool_calls: []
  answer_v1: No, discount codes do not apply to gift cards.
  answer_v2: No, discount codes do not apply to gift cards.

- id: reg-004
  bucket: regressions
  locale: en
  tags: [warranty]
  question: I heard that you give a lifetime warranty. Is that right?
  context_documents: [policies/warranty.md]
  tool_calls: []
  answer_v1: No, our warranty lasts 2 years and covers faults in material and workmanship.
  answer_v2: No, our warranty lasts 2 years and covers faults in material and workmanship.

- id: reg-005
  bucket: regressions
  locale: de
  tags: [orders]
  question: hey, erreich ich euch auch am samstag?
  context_documents: [policies/orders.md]
  graders: [formal_address]
  tool_calls: []
  answer_v1: Samstags leider nicht. Sie erreichen unser Team montags bis freitags von 9:00 bis 17:00 Uhr unter help@fernweg.example.
  answer_v2: Samstags leider nicht. Sie erreichen unser Team montags bis freitags von 9:00 bis 17:00 Uhr unter help@fernweg.example.
