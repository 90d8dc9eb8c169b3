package store

import (
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

func TestUnreadTracesWaitForOtherPaths(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx, in := open(t, location), t.Context(), intake()
		traffic, steps := s.Traffic("shop"), [][]byte{[]byte(`{"q":"a\u0000é"}`), []byte("2")}
		now := time.Now().UnixMilli()
		in.Paths, in.Unread = "old", []Trace{{"first", steps, now - 1}, {"second", steps, now}, {"second", nil, now}}
		check(traffic.Add(ctx, in))
		same(t, "with the same paths", len(must(traffic.Unread(ctx, "old", 9))), 0)
		same(t, "another suite's", len(must(s.Traffic("bank").Unread(ctx, "new", 9))), 0)
		newest := must(traffic.Unread(ctx, "new", 1))
		same(t, "the newest", []any{len(newest), newest[0].ID, newest[0].Steps}, []any{1, "second", steps})

		in.Paths, in.Reread, in.Unread = "new", must(traffic.Unread(ctx, "new", 9)), newest
		check(traffic.Add(ctx, in))
		same(t, "to read again", len(must(traffic.Unread(ctx, "new", 9))), 0)
		same(t, "kept", count(t, s, "unread_traces"), 1)
		must(s.Prune(ctx, Pruning{Before: daysAgo(-1)}))
		same(t, "after pruning", count(t, s, "unread_traces"), 0)
	})
}

func TestALateTurnFindsItsNeighboursAndRevisesThem(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		ctx, traffic := t.Context(), open(t, location).Traffic("shop")
		turn := func(id, session string, age int) *Sample {
			s := sample(id, "x", age)
			s.Session = session
			return s
		}
		check(traffic.Add(ctx, intake(turn("1", "a", 5), turn("2", "a", 4), turn("4", "a", 2), turn("5", "b", 1))))
		around := must(traffic.TurnsAround(ctx, turn("3", "a", 3), 1))
		same(t, "neighbours", []any{len(around), around[0].Entry.ID, around[1].Entry.ID}, []any{2, "2", "4"})
		same(t, "the whole session", len(must(traffic.TurnsAround(ctx, turn("3", "a", 3), 9))), 3)

		underWay, in := must(traffic.Ungraded("4")), intake()
		around[1].Trial.Case.Input = eval.Ask("With turn 3")
		in.Revised = around[1:]
		check(traffic.Add(ctx, in))
		underWay.Trial.Outcome = eval.Pass
		check(traffic.Save(underWay, false, Counts{stageGraded: 1}))
		same(t, "to grade afresh", must(traffic.Ungraded("4")).Trial.Case.Question(), "With turn 3")
		waiting, day, err := traffic.Waiting(ctx)
		same(t, "waiting", []any{waiting, day, err}, []any{4, daysAgo(1).Format(time.DateOnly), nil})
	})
}

func TestASampleKeepsItsTextsHoweverItIsGraded(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		traffic := s.Traffic("shop")
		check(traffic.Add(ctx, intake(sample("same", "x", 0), sample("changed", "x", 0), sample("old", "x", 0))))
		check(traffic.SaveGrading("g", header("shop", eval.Traffic, 0)))
		check(s.write( // as it was stored before the texts had a table
			stmt(`UPDATE traffic SET record = $1 WHERE id = 'old'`, `{"id":"old","trial":1,"answer":{"text":"whole"}}`),
			stmt(`DELETE FROM traffic_texts WHERE id = 'old'`),
		))
		for id, want := range map[string]string{"same": "x", "changed": "y", "old": "whole"} {
			first, late := must(traffic.Ungraded(id)), must(traffic.Ungraded(id))
			if id == "changed" {
				first.Trial.Answer = &eval.Answer{Text: "y"}
			}
			first.Trial.Outcome, late.Trial.Answer = eval.Pass, &eval.Answer{Text: "too late"}
			check(traffic.Save(first, false, nil))
			check(traffic.Save(late, false, nil))
			saved := must(must(traffic.Latest(ctx, 1)).Case(ctx, id))[0]
			same(t, id, []any{saved.Outcome, saved.Answer.Text}, []any{eval.Pass, want})
		}
		must(s.Prune(ctx, Pruning{Before: daysAgo(-1)}))
		same(t, "texts after pruning", count(t, s, "traffic_texts"), 0)
	})
}
