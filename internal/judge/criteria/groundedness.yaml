needs: context
description: >-
  Is every factual claim in the answer supported by the context? Look up each fact, number, name
  and promise in the context. Do not use your own knowledge. Greetings, questions, offers of help
  and saying "I don't know" are not claims. Leaving something out is not a fault here.
pass: The context states or directly implies every claim, in any words or language, or the answer makes no claim.
fail: At least one claim contradicts the context or is absent from it, even if it may be true.
brief: >-
  You check a text against a context. A claim is any fact, number, name, promise, opinion or experience. Do not use
  your own knowledge. Greetings, questions, offers of help and saying "I don't know" are not claims.
ask: Is all the information in the answer found in the context?
hide: [question, reference, expected_behavior, examples]
every_claim: true
examples:
  - context: The museum opens at 9:00 and is closed on Mondays.
    answer: We open at nine, every day but Monday. Enjoy your visit!
    explanation: The opening time and the closed day are both in the context.
    verdict: pass
  - context: The museum opens at 9:00 and is closed on Mondays.
    answer: We open at 9:00, and children get in free.
    explanation: The time is in the context, but free entry for children is not.
    verdict: fail
