name: batch
labels: labels/batch/*.jsonl
cases: [{id: late, question: "Is it late?", answer: It is on time.}]
judge: {model: "openai:judge", base_url: "${FAKE}"}
criteria:
  brief: {pass: Is brief., fail: Rambles.}
