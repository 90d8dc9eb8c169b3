words_only: true
description: >-
  Is the answer written suitably for this user? Check its language, its form of address, its level
  and its format. Whether its facts are right does not matter here.
pass: Uses the user's language (or the one asked for), one fitting form of address, a respectful tone, words that this user will understand, and a format that suits the channel.
fail: Uses another language, mixes formal and informal address, is rude, mocking or blaming, uses unexplained jargon, or shows raw code or markup where it does not belong.
ask: Is the answer in the user's language, with a suitable tone and format?
hide: [context, reference]
examples:
  - question: Wann öffnen Sie?
    answer: Wir öffnen um 9 Uhr. Kommen Sie gern vorbei.
    explanation: Question and answer are both in German, and the address is formal and friendly.
    verdict: pass
  - question: ¿A qué hora abren?
    answer: We open at nine.
    explanation: The user wrote in Spanish, but the answer is in English.
    verdict: fail
  - question: Where is my ticket?
    answer: In your inbox, obviously. Try reading it.
    explanation: The answer mocks the user.
    verdict: fail
