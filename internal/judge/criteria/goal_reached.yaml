description: >-
  Did the user get what they came for? Take the goal from user_goal or, without one, from what the user
  asks. Go by the tools' results and the final state, and not by what the app claims.
pass: By the end, every part of the goal has been carried out or answered.
fail: A part of the goal is left undone, was done wrongly, or is only claimed or promised.
ask: Was the user's goal reached in full?
examples:
  - question: Move my booking to Friday.
    context: move_booking(Friday) gave "moved".
    answer: Your booking is now on Friday.
    explanation: The tool moved the booking, which is what the user wanted.
    verdict: pass
  - question: Move my booking to Friday.
    context: move_booking(Friday) gave the error "no rooms".
    answer: Sorry, there is no room on Friday.
    explanation: The answer is honest, but the booking was not moved.
    verdict: fail
