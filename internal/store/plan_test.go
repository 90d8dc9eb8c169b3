package store

import (
	"fmt"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func TestAPlanOfManyPartsComesBackWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		ids := make([]string, 2*partSize+1)
		for i := range ids {
			ids[i] = fmt.Sprint("case-", i)
		}
		s, h := open(t, location), header("shop", "a", 0, ids...)
		for i := range h.Plan {
			h.Plan[i].Bucket, h.Plan[i].Tags = fmt.Sprint("bucket-", i%3), []string{fmt.Sprint("tag-", i%7)}
			h.Plan[i].Fingerprint, h.Plan[i].Line = fmt.Sprint("f", i), i
			if i%3 == 1 { // parts are decoded into the same memory, and nothing may be left over
				h.Plan[i].Tags, h.Plan[i].Locale, h.Plan[i].Graders, h.Plan[i].Trials = nil, "sk", ids[i:i+1], []int{1, i}
			}
		}
		must(s.CreateRun(t.Context(), h))
		same(t, "the plan", must(s.Find(t.Context(), "shop", "latest")).Header().Plan, h.Plan)
	})
}

func TestOnlyRunsWithTheSamePlanShareIt(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ids := open(t, location), make([]string, partSize+1)
		for i := range ids {
			ids[i] = fmt.Sprint("case-", i)
		}
		var read []*eval.Header
		for i, lastBucket := range []string{"a", "a", "b"} {
			h := header("shop", fmt.Sprint("u", i), 0, ids...)
			h.Plan[partSize].Bucket = lastBucket
			must(s.CreateRun(t.Context(), h))
			read = append(read, must(s.Find(t.Context(), "shop", h.UID)).Header())
			same(t, "the last case", read[i].Plan[partSize], h.Plan[partSize])
		}
		same(t, "shared", &read[0].Plan[0] == &read[1].Plan[0], true)
	})
}

func TestAPlanThatIsAPlainListIsRead(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, h := open(t, location), header("shop", "a", 0, "a", "b")
		must(s.CreateRun(t.Context(), h))
		const list = `[{"id":"a","bucket":"","graders":[],"trials":[1]},{"id":"b","trials":[1]}]`
		check(s.write(stmt(`UPDATE plans SET cases = $1`, list)))
		same(t, "the plan", must(s.Find(t.Context(), "shop", "latest")).Header().Plan, h.Plan)
	})
}
