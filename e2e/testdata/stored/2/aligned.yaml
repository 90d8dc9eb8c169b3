name: manners
labels: manners.csv
cases: [{id: loud, question: Q, answer: SHOUT}]
judge: {model: "openai:judge", base_url: "${FAKE}"}
criteria:
  polite: {pass: Is kind., fail: Is rude.}
