package check

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// hasForeignBoundary reports whether a pattern has \b next to a letter outside ASCII, also across groups and
// alternatives. RE2's \b knows only ASCII letters, so there it means the opposite of what was meant.
func hasForeignBoundary(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return false // compiling reports it
	}
	program, _ := syntax.Compile(parsed.Simplify()) // it never fails
	for _, inst := range program.Inst {
		if isBoundary(inst) && leadsTo(program, inst.Out, isForeignLetter) ||
			isForeignLetter(inst) && leadsTo(program, inst.Out, isBoundary) {
			return true
		}
	}
	return false
}

func isBoundary(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&syntax.EmptyWordBoundary != 0
}

// isForeignLetter reports whether an instruction takes a letter outside ASCII in place of the ASCII letters.
func isForeignLetter(inst syntax.Inst) bool {
	isForeign := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
	if !slices.ContainsFunc(inst.Rune, isForeign) {
		return false
	}
	return !inst.MatchRune('q') // such a class takes ASCII words too, and \b works beside those
}

// leadsTo reports whether the program can get from an instruction to a wanted one without taking a character.
func leadsTo(program *syntax.Prog, from uint32, isWanted func(syntax.Inst) bool) bool {
	seen := map[uint32]bool{}
	for open := []uint32{from}; len(open) > 0; open = open[1:] {
		inst := program.Inst[open[0]]
		switch {
		case seen[open[0]]:
		case isWanted(inst):
			return true
		case inst.Op == syntax.InstAlt:
			open = append(open, inst.Out, inst.Arg)
		case inst.Op == syntax.InstCapture, inst.Op == syntax.InstNop, inst.Op == syntax.InstEmptyWidth:
			open = append(open, inst.Out)
		}
		seen[open[0]] = true
	}
	return false
}
