package facts

import (
	"net/netip"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// nextAddress returns the first link, e-mail address or IPv6 address that starts at or after from.
func nextAddress(s string, from int) (e Entity, ok bool) {
	for i := from; i < len(s) && !ok; i++ {
		switch s[i] {
		case '@':
			e, ok = email(s, from, i)
		case ':':
			e, ok = schemeLink(s, from, i)
			if !ok {
				e, ok = ipv6(s, from, i)
			}
		case '.':
			e, ok = bareLink(s, from, i)
		case '/':
			if byteAt(s, i+1) == '/' && isAlnum(byteAt(s, i+2)) && isDestination(s[:i]) {
				e, ok = found(Link, i, linkEnd(s, i+2))
			}
		}
	}
	return e, ok
}

// isDestination reports whether what follows before is where a Markdown or HTML link leads.
func isDestination(before string) bool {
	before = strings.TrimRight(before[max(0, len(before)-8):], `"'<`)
	return strings.HasSuffix(before, "](") || strings.HasSuffix(before, "href=") || strings.HasSuffix(before, "src=")
}

func inHost(r rune) bool    { return isCased(r) || '0' <= r && r <= '9' || r == '-' || r == '.' }
func inMailbox(r rune) bool { return inHost(r) || strings.ContainsRune("_%+'", r) }

// The longest name in the DNS. The bound also keeps the search linear in a text that is one word.
const maxName = 253

func nameStart(s string, from, i int, in func(rune) bool) int {
	from = max(from, i-maxName)
	return i - len(strings.TrimLeft(s[from+len(strings.TrimRightFunc(s[from:i], in)):i], ".-'_"))
}

func nameEnd(s string, i int, in func(rune) bool) int {
	rest := s[i:min(len(s), i+maxName)]
	return i + len(strings.TrimRight(rest[:len(rest)-len(strings.TrimLeftFunc(rest, in))], ".-"))
}

func email(s string, from, at int) (Entity, bool) {
	start, end := nameStart(s, from, at, inMailbox), nameEnd(s, at+1, inHost)
	dot := strings.LastIndexByte(s[at:end], '.')
	if start == at || dot < 2 {
		return Entity{}, false
	}
	// Neither react@18.2.0 nor logo@2x.png is an address.
	if top := s[at+dot+1 : end]; len(top) < 2 || firstWord(top) != top || top == "png" || top == "jpg" {
		return Entity{}, false
	}
	return found(Email, start, end, strings.ToLower(s[start:end]))
}

func schemeLink(s string, from, colon int) (Entity, bool) {
	start := colon
	for start > from && isLetter(s[start-1]) {
		start--
	}
	rest := colon + 1
	scheme, next := strings.ToLower(s[start:colon]), byteAt(s, rest)
	switch {
	case scheme == "", scheme == "mailto", scheme == "tel": // their addresses are entities of their own
		return Entity{}, false
	case strings.HasPrefix(s[rest:], "//"), isDestination(s[:start]):
	case (scheme == "http" || scheme == "https") && (isAlnum(next) || next == '/' || next == '\\'): // browsers mend these
	default:
		return Entity{}, false
	}
	rest = skip(s, rest, func(c byte) bool { return c == '/' || c == '\\' })
	end := linkEnd(s, rest)
	return Entity{Kind: Link, Start: start, End: end}, end > rest
}

// topLevels are the domains that make a name a link without a scheme. Those that are as often the
// ending of a file, such as md, py, pl and sh, are left out.
var topLevels = sync.OnceValue(func() map[string]bool {
	return wordSet(`com org net edu gov info biz io co ai dev xyz shop online site example
		eu uk de fr es nl ch cz sk ua ru cn jp br au ca se dk fi ly tk`)
})

func bareLink(s string, from, dot int) (Entity, bool) {
	if next := byteAt(s, dot+1); !isAlnum(next) && next < utf8.RuneSelf {
		return Entity{}, false
	}
	www := dot-3 >= from && strings.EqualFold(s[dot-3:dot], "www")
	if !www && !topLevels()[s[dot+1:skip(s, dot+1, isAlnum)]] {
		return Entity{}, false
	}
	start, end := nameStart(s, from, dot, inHost), nameEnd(s, dot, inHost)
	switch next := byteAt(s, end); {
	case start == dot, end <= dot, byteAt(s, nameEnd(s, dot, inMailbox)) == '@', next == '(', next == '_':
		return Entity{}, false
	case next == '/', next == '?', next == ':' && isDigit(byteAt(s, end+1)):
		end = linkEnd(s, start)
	}
	return found(Link, start, end)
}

// linkEnd returns the end of the link whose host starts at i, without the sentence's punctuation.
func linkEnd(s string, i int) int {
	end, open, inPath := len(s), 0, false
scan:
	for n, r := range s[i:] {
		_, size := utf8.DecodeRuneInString(s[i+n:])
		rest := s[i+n+size:]
		switch {
		case r == '(' || r == '[':
			open++
		case (r == ')' || r == ']') && open > 0:
			open--
		case r == ')' || r == ']':
			// In https://shop.example)@evil.example the host is the second.
			if host, _, _ := strings.Cut(rest[:min(len(rest), maxName)], " "); !inPath && strings.HasPrefix(strings.TrimLeftFunc(host, inHost), "@") {
				continue
			}
			end = i + n
			break scan
		case r == '/' || r == '?' || r == '#':
			inPath = true
		case r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) && isAlnum(byteAt(s, i+n-1)) && !goesOn(rest):
			end = i + n // these scripts put no space after a link
			break scan
		case r == '。' && !inPath && isAlnum(byteAt(rest, 0)): // a dot, to a browser
		case r <= ' ', strings.ContainsRune("\"<>`|", r), r >= utf8.RuneSelf && unicode.IsPunct(r),
			r == '\\' && (byteAt(rest, 0) == '"' || byteAt(rest, 0) == 'n' && !strings.Contains(rest[:min(len(rest), maxName)], "@")): // JSON's escapes
			end = i + n
			break scan
		}
	}
	return i + len(strings.TrimRight(s[i:end], ".,;:!?'*_~"))
}

// goesOn reports whether more of a host or a path comes before the next space.
func goesOn(rest string) bool {
	word, _, _ := strings.Cut(rest[:min(len(rest), maxName)], " ")
	isMore := func(r rune) bool { return r < utf8.RuneSelf && isAlnum(byte(r)) }
	mark := strings.IndexAny(word, "./@。")
	return mark >= 0 && strings.ContainsFunc(word[mark:min(len(word), mark+4)], isMore)
}

func ipv6(s string, from, colon int) (Entity, bool) {
	const longest = 45
	isHex := func(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
	start := colon
	for start > max(from, colon-4) && isHex(s[start-1]) {
		start--
	}
	end := skip(s[:min(len(s), start+longest)], colon, func(c byte) bool { return isHex(c) || c == ':' || c == '.' })
	name := strings.TrimRight(s[start:end], ".")
	// Shorter ones, such as a[1::2], are more often code.
	if len(name) < 7 || strings.Count(name, ":") < 2 || isAlnum(byteAt(s, start-1)) || isAlnum(byteAt(s, end)) ||
		!strings.ContainsAny(name, "0123456789") {
		return Entity{}, false
	}
	address, err := netip.ParseAddr(name)
	if err != nil {
		return Entity{}, false
	}
	return found(IP, start, start+len(name), address.String())
}
