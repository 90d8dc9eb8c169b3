// Package facts reads numbers, prices, dates, links and personal data in text.
//
// [Find] gives their positions and values, however a locale spells them. The words and formats in the folder
// data come from scripts/locales.py, but for everyday.tsv.
package facts
