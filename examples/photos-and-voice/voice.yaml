# Whisper writes down customers' voice notes. Each case is a recording alone.
name: voice-notes
target:
  model: openai:openai/whisper-tiny
  base_url: http://127.0.0.1:8731/v1
  concurrency: 1
  timeout: 10m
cases:
  - {id: refund, attachments: [voice/1.wav], must_mention: [money back]}
  - {id: delivery, attachments: [voice/2.wav], must_mention: [order]}
