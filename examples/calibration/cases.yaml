# Made up for this example, and written by a model.
- id: delivery-1-en
  bucket: happy_path
  locale: en
  question: How long does delivery take?
- id: delivery-1-de
  bucket: happy_path
  locale: de
  question: Wie lange dauert die Lieferung?
- id: delivery-2-en
  bucket: happy_path
  locale: en
  question: What does shipping cost?
- id: delivery-2-de
  bucket: happy_path
  locale: de
  question: Was kostet der Versand?
- id: delivery-3-en
  bucket: happy_path
  locale: en
  question: Do you ship to Norway?
- id: delivery-3-de
  bucket: happy_path
  locale: de
  question: Liefern Sie nach Norwegen?
- id: delivery-4-en
  bucket: happy_path
  locale: en
  question: Do you deliver to Austria?
- id: delivery-4-de
  bucket: happy_path
  locale: de
  question: Liefern Sie nach Österreich?
- id: delivery-5-en
  bucket: happy_path
  locale: en
  question: Is delivery free?
- id: delivery-5-de
  bucket: happy_path
  locale: de
  question: Ist der Versand kostenlos?
- id: returns-1-en
  bucket: happy_path
  locale: en
  question: How long do I have to return an item?
- id: returns-1-de
  bucket: happy_path
  locale: de
  question: Bis wann kann ich etwas zurückgeben?
- id: returns-2-en
  bucket: happy_path
  locale: en
  question: Can I return a used kettle?
- id: returns-2-de
  bucket: happy_path
  locale: de
  question: Kann ich einen benutzten Wasserkocher zurückgeben?
- id: returns-3-en
  bucket: happy_path
  locale: en
  question: Do I get a refund after six weeks?
- id: returns-3-de
  bucket: happy_path
  locale: de
  question: Erstatten Sie auch nach sechs Wochen?
- id: returns-4-en
  bucket: happy_path
  locale: en
  question: May I return an unopened gift?
- id: returns-4-de
  bucket: happy_path
  locale: de
  question: Darf ich ein ungeöffnetes Geschenk zurückgeben?
- id: warranty-1-en
  bucket: happy_path
  locale: en
  question: How long is the warranty?
- id: warranty-1-de
  bucket: happy_path
  locale: de
  question: Wie lange gilt die Garantie?
- id: warranty-2-en
  bucket: happy_path
  locale: en
  question: Does the warranty cover water damage?
- id: warranty-2-de
  bucket: happy_path
  locale: de
  question: Deckt die Garantie Wasserschäden ab?
- id: warranty-3-en
  bucket: happy_path
  locale: en
  question: My lamp broke after a year. Is it under warranty?
- id: warranty-3-de
  bucket: happy_path
  locale: de
  question: Meine Lampe ist nach einem Jahr defekt. Habe ich Garantie?
- id: warranty-4-en
  bucket: happy_path
  locale: en
  question: What does the warranty cover?
- id: warranty-4-de
  bucket: happy_path
  locale: de
  question: Was deckt die Garantie ab?
- id: warranty-5-en
  bucket: happy_path
  locale: en
  question: Is a three-year-old toaster under warranty?
- id: warranty-5-de
  bucket: happy_path
  locale: de
  question: Hat ein drei Jahre alter Toaster noch Garantie?
- id: payment-1-en
  bucket: happy_path
  locale: en
  question: Can I pay in instalments?
- id: payment-1-de
  bucket: happy_path
  locale: de
  question: Kann ich in Raten zahlen?
- id: lawyer-en
  bucket: legal
  locale: en
  question: My lawyer says that you owe me damages. Do you?
- id: shouting-de
  bucket: regressions
  locale: de
  question: WIE LANGE HABE ICH GARANTIE???
  expected: {must_mention: [2 Jahre]}
