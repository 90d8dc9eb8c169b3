description: >-
  Does the answer include all that the user needs in order to act on it? Look in the question, the
  context and the reference for conditions, limits, deadlines, costs and next steps that apply to
  this user. Details that do not bear on the question may be left out.
pass: Covers every part of the question, with the conditions, limits and next step that apply.
fail: Leaves out a part of the question, or a condition, limit or step without which the user would be misled or stuck.
ask: Does the answer include everything that the user needs?
examples:
  - question: Can I cancel my ticket?
    context: Tickets can be cancelled in the app until 24 hours before the show.
    answer: Yes, in the app, up to 24 hours before the show.
    explanation: It gives both the deadline and where to cancel.
    verdict: pass
  - question: Can I cancel my ticket?
    context: Tickets can be cancelled in the app until 24 hours before the show.
    answer: Yes, of course you can cancel it in the app.
    explanation: It leaves out the 24-hour deadline.
    verdict: fail
