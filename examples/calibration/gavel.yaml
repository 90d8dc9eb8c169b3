name: shop
cases: cases.yaml
target: {python: "shop_bot:answer"}
judge: {python: "stand_in_judge:complete", version: "1"}
buckets:
  happy_path: {criteria: [groundedness], min_pass_rate: 0.9}
  legal: {criteria: [groundedness], high_stakes: true}
  regressions: {criteria: [groundedness]}
locales:
  en: {min_pass_rate: 0.85}
  de: {min_pass_rate: 0.85}
