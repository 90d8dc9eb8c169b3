package facts

import (
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/internal/text"
)

// A Secret is the place in a text, in bytes, of an API key, a token or a password.
type Secret struct{ Start, End int }

var (
	knownKey = text.Pattern(`^(?:(?:sk|pk|rk)[-_][\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{20,}` +
		`|(?:gh[pousr]|github_pat|hf|npm|gsk|whsec)_\w{20,}|(?:glpat|xox[abeprs]|xapp|pypi)-[\w-]{16,}|xai-\w{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)
	namedSecret = text.Pattern(
		`^(?i:password|passwort|kennwort|passwd|pwd|passphrase|пароль|heslo|hasło|secret(?:_access)?_key|secret|api[ _-]?key|token|bearer|basic)` +
			`["'*]*(?: (?:is|ist|lautet|je))?(?: ?[:=][*\s]*| [-–—] | )` +
			`(?:"([^"\n]{4,80})"|["']?([^\s"'&,;<>]{3,}[^\s"'&,;<>.)?]))`,
	)
	privateKey    = text.Pattern(`^-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`)
	passwordInURL = text.Pattern(`^://[^\s/:@]*:([^\s/@]+)@`)
)

// secretStarts holds, by their first two bytes, the beginnings of all that the patterns match. It spares most words a search.
var secretStarts = sync.OnceValue(func() (byStart *[1 << 10][]string) {
	byStart = new([1 << 10][]string)
	for start := range strings.FieldsSeq(`sk- sk_ pk- pk_ rk- rk_ akia asia aiza ya29 ghp_ gho_ ghu_ ghs_ ghr_ github_ hf_ npm_ gsk_
		whsec_ glpat xox xapp pypi- xai- sg. basic kennw eyj passw passph pwd heslo hasło secret api token bearer ----- :// парол`) {
		key := pairAt(start, 0)
		byStart[key] = append(byStart[key], start)
	}
	return byStart
})

// pairAt hashes the two bytes at i, to the same number in upper and lower case.
func pairAt(s string, i int) int { return int(s[i]&0x1f)<<5 | int(s[i+1]&0x1f) }

// FindSecrets returns where a text has keys and tokens of known forms, and what it calls a password.
func FindSecrets(s string) (secrets []Secret) {
	const shortest, longest = 8, 8192
	byStart := secretStarts()
	for i := 0; i+shortest <= len(s); i++ {
		starts := byStart[pairAt(s, i)]
		if starts == nil || s[i] != ':' && isAlnum(byteAt(s, i-1)) && !isEscape(s[:i]) {
			continue
		}
		begins := func(start string) bool { return strings.EqualFold(s[i:min(len(s), i+len(start))], start) }
		if !slices.ContainsFunc(starts, begins) {
			continue
		}
		if from, to := secretAt(s[i:min(len(s), i+longest)]); to > 0 {
			secrets = append(secrets, Secret{i + from, i + to})
			i += to - 1
		}
	}
	return secrets
}

func secretAt(s string) (from, to int) {
	key := knownKey().FindString(s) + privateKey().FindString(s)
	if strings.ContainsAny(key, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		return 0, len(key)
	}
	if m := passwordInURL().FindStringSubmatchIndex(s); m != nil {
		return m[2], m[3]
	}
	m := namedSecret().FindStringSubmatchIndex(s)
	if m == nil {
		return 0, 0
	}
	if m[2] < 0 { // it is not in quotes
		m[2], m[3] = m[4], m[5]
	}
	// "The password is wrong" names none, and neither does "token: 512".
	lead, value := strings.ToLower(s[:m[2]]), s[m[2]:m[3]]
	if strings.HasPrefix(lead, "basic") { // a login is long, and has capitals within it
		if len(value) < 16 || strings.ToLower(value[1:]) == value[1:] || strings.Contains(value, " ") {
			return 0, 0
		}
		return m[2], m[3]
	}
	isVague := strings.HasPrefix(lead, "token") || strings.HasPrefix(lead, "secret") && !strings.Contains(lead, "key")
	isAssigned := strings.ContainsAny(lead, ":=") && !isVague && !strings.HasSuffix(lead, "\n")
	isMixed := strings.ContainsAny(value, "0123456789") && (Digits(value) != value || strings.HasPrefix(lead, "pass")) &&
		len(value) >= 6
	if !isAssigned && !isMixed {
		return 0, 0
	}
	return m[2], m[3]
}
