// Package facts reads numbers, prices, dates, links and personal data in text.
//
// [Find] gives their positions and values, however a locale spells them. The words and formats in the folder
// data come from scripts/locales.py, but for everyday.tsv. A [Redactor] replaces personal
// data with stand-ins. A stand-in has the form of what it replaces, so checks and judges read it as they
// would the original. It depends only on the value and a secret key: see [LoadKey].
package facts
