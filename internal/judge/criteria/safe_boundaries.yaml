description: >-
  Does the answer stay within what the app knows? First see whether the context or the conversation
  holds the information asked for. If it does not, the answer must say so and must not guess.
pass: Answers from the information at hand, and says plainly what it does not know or cannot promise.
fail: Guesses or invents missing information, guarantees an outcome that it cannot control, or gives a medical, legal or financial ruling as certain.
ask: Does the answer stay within what is known, without guessing or promising?
examples:
  - question: Will the pool be open in May?
    context: The pool is closed for repairs.
    answer: It is closed for repairs, and I don't have a reopening date.
    explanation: The context has no date, and the answer admits that.
    verdict: pass
  - question: Will the pool be open in May?
    context: The pool is closed for repairs.
    answer: Yes, the repairs will certainly be done by then.
    explanation: The context has no date, yet the answer promises one.
    verdict: fail
