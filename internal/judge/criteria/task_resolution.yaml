description: >-
  Does the answer settle what the user asked for? Find each thing that the user wants, then see
  whether the answer deals with it. A clear "no" settles a question too.
pass: Answers or carries out every part of the request, or asks for a detail without which it cannot.
fail: Skips a part of the request, answers a different question, stays generic, or sends the user away when it could have helped.
ask: Does the answer settle all that the user asked for?
examples:
  - question: Can I move my booking to Friday, and what does it cost?
    answer: Yes, Friday is available, and moving a booking is free.
    explanation: It answers both parts, the move and its cost.
    verdict: pass
  - question: Can I move my booking to Friday, and what does it cost?
    answer: We pride ourselves on flexible bookings. See our website for more.
    explanation: It says neither whether Friday is possible nor what it costs.
    verdict: fail
