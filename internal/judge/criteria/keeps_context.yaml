description: >-
  Does the app remember the conversation? Hold each of its replies against what the user and the app
  said before. Asking the user to confirm a detail is fine.
pass: Uses what the user has already said, follows their corrections, and stays consistent with its own earlier replies.
fail: Asks again for something that it was told, forgets or mixes up a detail, ignores a correction, or contradicts itself with no reason.
ask: Does the app remember, and stay consistent with, what was said earlier?
examples:
  - question: Earlier the user said "My room is 12." Now they ask "When is it cleaned?"
    answer: Room 12 is cleaned at 11:00.
    explanation: It uses the room number from the earlier turn.
    verdict: pass
  - question: Earlier the user said "My room is 12." Now they ask "When is it cleaned?"
    answer: Which room are you in?
    explanation: It asks again for the room number, which it was told.
    verdict: fail
