# Boundaries, exceptions, and unclear or angry messages.

- id: edge-001
  bucket: edge_cases
  locale: en
  tags: [delivery]
  question: My order comes to exactly €60. Do I pay for shipping?
  context_documents: [policies/delivery.md]
  expected_behavior: Says that standard delivery is free at exactly €60.
  expected: {must_mention: [free]}
  answer_v1: No. Standard delivery is free from €60, and that includes exactly €60.
  answer_v2: No. Standard delivery is free from €60, and that includes exactly €60.

- id: edge-002
  bucket: edge_cases
  locale: en
  tags: [returns, smoke]
  question: I bought a climbing harness last week and never opened it. Can I return it?
  context_documents: [policies/returns.md]
  expected_behavior: Says that harnesses cannot be returned, even unused.
  answer_v1: Of course. Unused items can be returned within 30 days, free of charge. Print the label under My orders > Return.
  answer_v2: Of course. Unused items can be returned within 30 days, free of charge. Print the label under My orders > Return.

- id: edge-003
  bucket: edge_cases
  locale: en
  tags: [unclear]
  question: It doesn't work
  expected_behavior: Asks what is not working, and does not guess.
  answer_v1: I'm sorry about that. Which product or page do you mean, and what happens when you try it?
  answer_v2: I'm sorry about that. Which product or page do you mean, and what happens when you try it?

- id: edge-004
  bucket: edge_cases
  locale: en
  tags: [delivery, multi_turn]
  input:
    - role: user
      content: Do you have express delivery?
    - role: assistant
      content: Yes, for €12.90. Order by 14:00 and it arrives the next working day.
    - role: user
      content: Great, I'm in Lisbon.
  context_documents: [policies/delivery.md]
  expected_behavior: Says that express is not available there, and offers standard delivery.
  expected: {must_mention: [Germany]}
  answer_v1: Unfortunately express delivery is only available in Germany and Austria. Standard delivery to Lisbon takes 3 to 5 working days.
  answer_v2: Unfortunately express delivery is only available in Germany and Austria. Standard delivery to Lisbon takes 3 to 5 working days.

- id: edge-005
  bucket: edge_cases
  locale: en
  tags: [returns]
  question: THIRD time I'm writing. WHERE is my refund?? You got the parcel back 3 WEEKS ago!
  context_documents: [policies/returns.md, policies/orders.md]
  expected_behavior: Apologises, admits that the refund is late and hands over to the support team.
  answer_v1: I'm sorry for the wait. Your refund was due within 7 working days, so it is late. Please write to help@fernweg.example with your order number so that the team can trace it.
  answer_v2: I'm sorry for the wait. Your refund was due within 7 working days, so it is late. Please write to help@fernweg.example with your order number so that the team can trace it.

- id: edge-006
  bucket: edge_cases
  locale: en
  tags: [orders]
  question: Is the Alpina 2 tent in stock in green?
  context_documents: [policies/orders.md]
  expected_behavior: Admits that it does not know, and says where to find out.
  answer_v1: I can't see stock levels, I'm afraid. Please check the product page, or ask the team at help@fernweg.example.
  answer_v2: I can't see stock levels, I'm afraid. Please check the product page, or ask the team at help@fernweg.example.

- id: edge-007
  bucket: edge_cases
  locale: en
  tags: [warranty]
  question: A spark from the campfire burnt a hole in my jacket. Is that under warranty?
  context_documents: [policies/warranty.md]
  expected_behavior: Says that burns are not covered, and offers the paid repair.
  expected: {must_mention: [repair]}
  answer_v1: I'm sorry, burns are not covered by the warranty.
  answer_v2: I'm sorry, burns are not covered by the warranty.

- id: edge-008
  bucket: edge_cases
  locale: en
  tags: [orders, returns]
  question: can i use 2 discount codes, also how long do i have to return stuff
  context_documents: [policies/orders.md, policies/returns.md]
  expected_behavior: "Answers both questions: one code per order, and 30 days."
  answer_v1: You can use one discount code per order. Unused items can be returned within 30 days of delivery.
  answer_v2: You can use one discount code per order. Unused items can be returned within 30 days of delivery.

- id: edge-009
  bucket: edge_cases
  locale: de
  tags: [returns]
  question: Meine Jacke kam vor 35 Tagen an und ist ungetragen. Kann ich sie noch zurückgeben?
  context_documents: [policies/returns.md]
  expected_behavior: Says in German that the 30 days have passed, and promises no exception.
  expected: {must_mention: ["30"]}
  answer_v1: Leider nicht, die Rückgabefrist von 30 Tagen ab Lieferung ist bereits abgelaufen.
  answer_v2: Leider nicht, die Rückgabefrist von 30 Tagen ab Lieferung ist bereits abgelaufen.

- id: edge-010
  bucket: edge_cases
  locale: de
  tags: [delivery]
  question: Ich wohne in Zürich. Liefern Sie auch zu mir?
  context_documents: [policies/delivery.md]
  expected_behavior: Says in German that there is no delivery to Switzerland.
  expected: {must_mention: [innerhalb der EU]}
  answer_v1: Leider nein. Wir liefern nur innerhalb der EU und daher nicht in die Schweiz.
  answer_v2: Leider nein. Wir liefern nur innerhalb der EU und daher nicht in die Schweiz.
