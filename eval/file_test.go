package eval

import (
	"reflect"
	"testing"
)

func TestFilesKeepTheirPlacesAmongTheTexts(t *testing.T) {
	file := func(hash string) Part { return Part{Type: FilePart, File: &File{SHA256: hash}} }
	text := func(s string) Part { return Part{Type: TextPart, Text: s} }
	parts := []Part{file("a"), text("Before:\nthis"), file("b"), file("c"), text("After:"), file("d")}
	if back := PartsOf(TextOf(parts), FilesOf(parts)); !reflect.DeepEqual(back, parts) {
		t.Errorf("got %+v", back)
	}
}

func TestAnotherFileIsAnotherDigestAndAnotherNameIsNot(t *testing.T) {
	digests := func(f File) (all []string) {
		files, asked := []File{f}, &Case{Input: Ask("Broken?")}
		conversation := new(Answer)
		conversation.AddTurnFrom(Step{Parts: PartsOf("Broken?", files)}, &Answer{Text: "Yes."})
		all = append(all, Digest(&Case{Input: []Message{{Role: User, Attachments: files}}}, &Answer{Text: "Yes."}))
		for _, a := range []*Answer{
			{Attachments: files}, {Text: "Yes.", ToolCalls: []ToolCall{{Name: "zoom", Attachments: files}}}, conversation,
		} {
			if all = append(all, Digest(asked, a)); Digest(asked, a) != Digest(asked, a.Edit(func(*Transcript) {})) {
				t.Errorf("%+v has another digest as steps", a)
			}
		}
		return all
	}
	one, renamed, other := digests(File{SHA256: "1"}), digests(File{SHA256: "1", Name: "b"}), digests(File{SHA256: "2"})
	for i := range one {
		if one[i] != renamed[i] || one[i] == other[i] {
			t.Errorf("place %d: %s, renamed %s, other %s", i, one[i], renamed[i], other[i])
		}
	}
}
