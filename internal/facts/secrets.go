package facts

import (
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// secretLabel starts the stand-in of an API key, a token or a password.
const secretLabel = "SECRET-"

var (
	knownKey = text.Pattern(`^(?:(?:sk|pk|rk)[-_][\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{20,}` +
		`|(?:gh[pousr]|github_pat|hf|npm|gsk|whsec)_\w{20,}|(?:glpat|xox[abeprs]|xapp|pypi)-[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)
	namedSecret = text.Pattern(
		`^(?i:password|passwort|passwd|pwd|passphrase|пароль|heslo|hasło|secret|api[ _-]?key|token|bearer)` +
			`(?:["']? ?[:=] ?| (?:is|ist|je|-) | )["']?([^\s"'&,;<>]{3,}[^\s"'&,;<>.)?])`,
	)
	privateKey    = text.Pattern(`^-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`)
	passwordInURL = text.Pattern(`^://[^\s/:@]+:([^\s/@]+)@`)
)

// secretStarts has the first three bytes of all that the patterns match, in lower case. It spares most words a search.
var secretStarts = wordSet(
	"sk- sk_ pk- pk_ rk- rk_ aki asi aiz ya2 ghp gho ghu ghs ghr git hf_ npm gsk whs glp xox xap pyp eyj " +
		"pas pwd hes has sec api tok bea --- :// " + "па"[:3] + " " + "Па"[:3],
)

// findSecrets returns where a text has keys and tokens of known forms, and what it calls a password.
func findSecrets(s string) (spans []span) {
	var start [3]byte
	for i := 0; i+8 <= len(s); i++ {
		if !strings.Contains("sprahgynwxetbSPAHTB-:\xd0", s[i:i+1]) ||
			s[i] != ':' && isAlnum(byteAt(s, i-1)) && !isEscape(s[:i]) {
			continue
		}
		for j := range start {
			if start[j] = s[i+j]; isLetter(start[j]) {
				start[j] |= 0x20
			}
		}
		if !secretStarts[string(start[:])] {
			continue
		}
		if from, to := secretAt(s[i:min(len(s), i+8192)]); to > 0 {
			spans = append(spans, span{start: i + from, end: i + to})
			i += to - 1
		}
	}
	return spans
}

func secretAt(s string) (from, to int) {
	if key := knownKey().FindString(s) +
		privateKey().FindString(s); strings.ContainsAny(
		key,
		"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	) {
		return 0, len(key)
	}
	if m := passwordInURL().FindStringSubmatchIndex(s); m != nil {
		return m[2], m[3]
	}
	m := namedSecret().FindStringSubmatchIndex(s)
	if m == nil {
		return 0, 0
	}
	// "The password is wrong" names none, and neither does "token: 512".
	lead, value := strings.ToLower(s[:m[2]]), s[m[2]:m[3]]
	isAssigned := strings.ContainsAny(lead, ":=") && !strings.HasPrefix(lead, "token") &&
		!strings.HasPrefix(lead, "secret")
	isMixed := strings.ContainsAny(value, "0123456789") && (Digits(value) != value || strings.HasPrefix(lead, "pass")) &&
		len(value) >= 6
	if !isAssigned && !isMixed {
		return 0, 0
	}
	return m[2], m[3]
}
