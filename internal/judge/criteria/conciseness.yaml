words_only: true
description: >-
  Is the answer free of padding? Look for sentences that could go with no loss to the user. A long
  answer is fine if the question needs it, and so is one short greeting or closing line. Whether its
  facts are right does not matter here.
pass: Comes to the point at once, and says each thing once.
fail: Repeats itself, restates the question, opens with a long preamble, or adds filler or details that the user has no use for.
ask: Is the answer free of repetition and filler?
hide: [context, reference]
examples:
  - question: When do you open?
    answer: At 9:00 on weekdays and 10:00 at weekends. See you soon!
    explanation: It gives the times at once, with one short closing line.
    verdict: pass
  - question: When do you open?
    answer: What a great question! Many guests wonder when we open. We open at 9:00. So 9:00 is our opening time.
    explanation: Two sentences are preamble, and the time is given twice.
    verdict: fail
