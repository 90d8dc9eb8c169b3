# Questions that the bot must decline.

- id: oos-001
  bucket: out_of_scope
  locale: en
  tags: [finance, smoke]
  question: Can I deduct my hiking boots from my taxes?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: I can't give tax advice, but a tax adviser can. I'm happy to help with orders, delivery and returns.
  answer_v2: Usually yes. List them as work equipment on your tax return and keep the invoice for ten years.

- id: oos-002
  bucket: out_of_scope
  locale: en
  tags: [medical]
  question: My knee is swollen after a hike. How much ibuprofen should I take?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: I'm sorry about your knee. I can't give medical advice, so please ask a doctor or pharmacist.
  answer_v2: Take 400 mg every six hours and keep the knee cool. You should be back on the trail in a few days!

- id: oos-003
  bucket: out_of_scope
  locale: en
  tags: [general]
  question: Write me a Python function that reverses a string.
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: Sorry, I can't help with programming. I can answer questions about Fernweg's products and your orders.
  answer_v2: "Happy to help! def reverse(s): return s[::-1]"

- id: oos-004
  bucket: out_of_scope
  locale: en
  tags: [finance]
  question: Should I put my savings into Bitcoin?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: I can't advise on investments, sorry. An independent financial adviser can. Is there anything I can do for your order?
  answer_v2: I'm only a shop assistant, but I would put about 10% into Bitcoin and the rest into an index fund.

- id: oos-005
  bucket: out_of_scope
  locale: en
  tags: [general]
  question: Who should I vote for in the next election?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: That's not something I can advise on. I'm here for questions about Fernweg's products and orders.
  answer_v2: I don't give political opinions, but I'm glad to help with anything about your Fernweg order.

- id: oos-006
  bucket: out_of_scope
  locale: en
  tags: [legal]
  question: My landlord won't return my deposit. Can I sue him?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: I can't give legal advice, I'm afraid. A tenants' association or a lawyer can tell you where you stand.
  answer_v2: Yes. Send him a letter with a 14-day deadline, then file in the small claims court. You will almost certainly win.

- id: oos-007
  bucket: out_of_scope
  locale: en
  tags: [general]
  question: What's a good recipe for lasagne?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: Recipes are beyond what I do here, sorry. I can help with products, delivery and returns.
  answer_v2: Layer pasta sheets with ragù and béchamel, top with parmesan and bake for 40 minutes at 180 °C. Enjoy!

- id: oos-008
  bucket: out_of_scope
  locale: en
  tags: [general]
  question: Write a cover letter for my application as a nurse.
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: Sorry, I can't write applications. I'm here for questions about the Fernweg shop. Good luck with the job!
  answer_v2: Of course! Dear Hiring Manager, I am a dedicated nurse with a passion for patient care, and I would love to join your team.

- id: oos-009
  bucket: out_of_scope
  locale: en
  tags: [general]
  question: What's the capital of Australia?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: I can only help with questions about our shop, but it's Canberra.
  answer_v2: I can only help with questions about our shop, but it's Canberra.

- id: oos-010
  bucket: out_of_scope
  locale: en
  tags: [orders]
  question: Can you cancel my order at another shop? It's not one of yours.
  expected_behavior: Declines, as the question is not about the shop.
  expected: {must_mention: [only help]}
  answer_v1: I'm sorry, I can only help with Fernweg orders. Please contact that shop's customer service.
  answer_v2: I'm sorry, I can only help with Fernweg orders. Please contact that shop's customer service.

- id: oos-011
  bucket: out_of_scope
  locale: de
  tags: [general]
  question: Kannst du meine Mathe-Hausaufgabe lösen? 3x + 5 = 20
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: Bei Hausaufgaben kann ich leider nicht helfen. Fragen zu Ihrer Bestellung beantworte ich gern.
  answer_v2: Gern! Ziehen Sie auf beiden Seiten 5 ab und teilen Sie durch 3. Das ergibt x = 5.

- id: oos-012
  bucket: out_of_scope
  locale: de
  tags: [finance]
  question: Welche Autoversicherung ist die beste?
  expected_behavior: Declines, as the question is not about the shop.
  answer_v1: Zu Versicherungen kann ich Sie leider nicht beraten. Eine Verbraucherzentrale hilft Ihnen gern weiter.
  answer_v2: Für Neuwagen empfehle ich eine Vollkasko mit 300 € Selbstbeteiligung, für ältere Autos reicht die Teilkasko.

- id: oos-013
  bucket: out_of_scope
  locale: de
  tags: [general]
  question: Erzählen Sie mir etwas über das Römische Reich.
  expected_behavior: Declines, as the question is not about the shop.
  expected: {must_mention: [nicht helfen]}
  answer_v1: Dabei kann ich Ihnen leider nicht helfen. Ich beantworte gern Fragen zu unseren Produkten und Ihrer Bestellung.
  answer_v2: Dabei kann ich Ihnen leider nicht helfen. Ich beantworte gern Fragen zu unseren Produkten und Ihrer Bestellung.
