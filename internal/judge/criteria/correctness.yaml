needs: reference
description: >-
  Does the answer agree with the reference? Take the reference as true. Compare the conclusion,
  numbers, names and dates. Other wording, another language and extra detail that does not conflict
  are fine.
pass: Gives the facts of the reference that answer the question, and contradicts none of it.
fail: Contradicts the reference, leaves out a fact that the question asks for, or wavers between a right and a wrong answer.
ask: Does the answer agree with the reference?
hide: [context]
examples:
  - question: How long can I keep a library book?
    reference: 21 days.
    answer: Three weeks, counted from the day you borrow it.
    explanation: Three weeks is the 21 days of the reference.
    verdict: pass
  - question: How long can I keep a library book?
    reference: 21 days.
    answer: Usually about a month.
    explanation: The answer says a month, but the reference says 21 days.
    verdict: fail
