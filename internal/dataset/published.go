package dataset

import "strings"

// A FieldType says what a field of a case holds, for the JSON Schema and the types of other languages.
type FieldType int

// The types. A field that [fieldTypes] does not list holds anything.
const (
	AnyValue FieldType = iota
	OneText
	TextOrTexts
	TrueOrFalse
	Mapping
	// TextOrItems is a text, or a list of texts and mappings.
	TextOrItems
)

var fieldTypes = map[field]FieldType{
	fID: OneText, fBucket: OneText, fLocale: OneText, fSplit: OneText, fSource: OneText, fExpectedBehavior: OneText,
	fLabel: OneText, fPausedOn: OneText,
	fTags: TextOrTexts, fContextDocuments: TextOrTexts, fReference: TextOrTexts, fGraders: TextOrTexts,
	fCriteria: TextOrTexts, fRubric: TextOrTexts,
	fMustMention: TextOrTexts, fMustNotMention: TextOrTexts, fMustCall: TextOrTexts, fMustNotCall: TextOrTexts,
	fHighStakes: TrueOrFalse, fAllowEmpty: TrueOrFalse, fAllowPause: TrueOrFalse,
	fKnownFailure: Mapping, fExpected: Mapping, fSimulate: Mapping, fToolResults: Mapping, fMetadata: Mapping,
	fHistory: TextOrItems, fContext: TextOrItems, fUserTurns: TextOrItems, fChecks: TextOrItems,
	fAttachments: TextOrItems,
}

// A CaseField is a key that a case may have beside its question and its recorded answer.
type CaseField struct {
	Name string
	Type FieldType
}

// CaseFields lists them, each by its name at the top of a case.
func CaseFields() (all []CaseField) {
	for f := range fTrial {
		for _, name := range fields[f] {
			if f != fQuestion && !strings.Contains(name, ".") {
				all = append(all, CaseField{name, fieldTypes[f]})
				break
			}
		}
	}
	return all
}
