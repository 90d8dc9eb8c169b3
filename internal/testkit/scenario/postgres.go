package scenario

import (
	"errors"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

type postgresKey struct{}

func postgres(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(postgresKey{}).(**pgtest.Server)
	switch {
	case len(args) == 0:
		started, err := pgtest.Start()
		if errors.Is(err, pgtest.ErrAbsent) {
			ts.Value(skipKey{}).(testscript.T).Skip(err)
		}
		ts.Check(err)
		ts.Defer(func() { _ = started.Close() }) // only a temporary folder can be left
		url, err := started.Database()
		ts.Check(err)
		*server = started
		ts.Setenv("GAVEL_DB", url)
	case args[0] == "restart":
		ts.Check((*server).Restart(time.Second))
	case args[0] == "dump":
		dump, err := (*server).Dump(ts.Getenv("GAVEL_DB"))
		ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[1]), []byte(dump), 0o666)))
	case args[0] == "until":
		ts.Check(pgtest.Await(ts.Getenv("GAVEL_DB"), args[1]))
	case args[0] == "holds":
		if holds, err := pgtest.Holds(ts.Getenv("GAVEL_DB"), args[1]); !holds {
			ts.Fatalf("it does not hold (error: %v)", err)
		}
	default:
		ts.Fatalf("usage: postgres [restart | dump FILE | until SQL | holds SQL]")
	}
}
