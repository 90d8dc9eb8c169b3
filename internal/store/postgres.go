package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/gavel-eval/gavel/internal/problem"
)

const urlForm = "postgres://USER:PASSWORD@HOST:PORT/DATABASE"

// IsAddress reports whether location is meant as a server's address, and so may hold a password.
func IsAddress(location string) bool {
	location = strings.ToLower(location)
	return strings.Contains(location, "://") || strings.HasPrefix(location, "postgres:") ||
		strings.HasPrefix(location, "postgresql:") ||
		strings.Contains(location, "password=") ||
		strings.Contains(location, "dbname=") ||
		strings.HasPrefix(location, "host=") ||
		lacksScheme(location)
}

// lacksScheme recognises USER:PASSWORD@HOST and HOST:PORT/DATABASE, which as paths would start a new,
// empty store. A drive letter is too short to match.
func lacksScheme(location string) bool {
	matches, _ := regexp.MatchString(`^[^/\\:]{2,}:(.*@|\d+/)`, location) // the pattern is valid
	return matches
}

// parseAddress quotes neither the address nor the parser's message: both may hold the password.
func parseAddress(address string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, problem.Errorf(
			"the store's address is not a PostgreSQL URL; write %s, or the path of a SQLite file",
			urlForm,
		)
	}
	// Part of a password that is not escaped would be read as the host or the database, and so be shown.
	at := strings.LastIndex(rest, "@")
	if at < 0 || !strings.ContainsAny(rest[:at], "@/?#") {
		if config, err := pgxpool.ParseConfig(scheme + "://" + rest); err == nil {
			if !strings.Contains(rest, "pool_max_conns=") {
				config.MaxConns = maxConnections
			}
			if config.ConnConfig.ConnectTimeout == 0 {
				config.ConnConfig.ConnectTimeout = 15 * time.Second
			}
			if params := config.ConnConfig.RuntimeParams; params["application_name"] == "" {
				params["application_name"] = "gavel"
			}
			config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
			return config, nil
		}
	}
	return nil, problem.Errorf(
		"the store's URL cannot be read; write %s, with @ / ? # %% in a name or password as %%40 %%2F %%3F %%23 %%25, and check its settings after the ?",
		urlForm,
	)
}

func (s *Store) openPostgres(ctx context.Context, address string) error {
	config, err := parseAddress(address)
	if err != nil {
		return err
	}
	c := config.ConnConfig
	s.name = fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))), c.Database)
	s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return s.fault(err)
	}
	s.db = stdlib.OpenDBFromPool(s.pool)
	// A server that was never reached is more likely misnamed than restarting, so this is tried once.
	unlock, err := s.advisoryLock(ctx, "migrate")
	if err == nil {
		defer unlock()
		err = migrate(ctx, s.db, goose.DialectPostgres)
	}
	if err != nil {
		return s.fault(errors.Join(err, s.disconnect()))
	}
	s.writer = newWriter(s.pipeline, s.findVerdicts)
	return nil
}

// pipeline sends a whole batch in one round trip, which the server runs as one transaction.
func (s *Store) pipeline(statements []statement) error {
	ctx := context.Background()
	return s.Persist(ctx, func() error {
		var batch pgx.Batch
		for _, q := range statements {
			batch.Queue(q.query, q.args...)
		}
		return s.pool.SendBatch(ctx, &batch).Close()
	})
}

// advisoryLock takes a connection of its own, whose end releases the lock.
func (s *Store) advisoryLock(ctx context.Context, name string) (unlock func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = conn.Close(context.Background()) } // the socket is closed in any case
	hash := fnv.New64a()
	hash.Write([]byte("gavel " + name))
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, int64(hash.Sum64())); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Pool returns the connections to PostgreSQL, or nil if the store is a file.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// maxDowntime is how long a server may be away, as for a restart or a failover.
const maxDowntime = time.Minute

// Persist calls try until it meets no passing fault of the server, or for a minute. A commit whose
// reply was lost is made again, so try must do no harm the second time.
func (s *Store) Persist(ctx context.Context, try func() error) error {
	err := try()
	if err == nil || s.pool == nil {
		return err
	}
	deadline := time.Now().Add(maxDowntime)
	for pause := 10 * time.Millisecond; passing(err) && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
			err = try()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return err
}

func passing(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a deadlock, a shutdown or start, too many clients, a standby not yet promoted.
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "40") || strings.HasPrefix(e.Code, "57P0") ||
			e.Code == "53300" ||
			e.Code == "25006"
	}
	return errors.As(err, new(*net.OpError)) || errors.As(err, new(*pgconn.ConnectError)) || pgconn.SafeToRetry(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, sql.ErrConnDone) || errors.Is(err, driver.ErrBadConn)
}

// explainPostgres gives the cause once, where the driver has it for each way in which it tried, and the fix.
func explainPostgres(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch e.Code {
		case "28P01", "28000":
			return problem.Errorf("%s; check the user and the password in the URL, or in PGPASSWORD", e.Message)
		case "3D000":
			return problem.Errorf("%s; create it, as with createdb, and Gavel makes its tables", e.Message)
		case "42501":
			return problem.Errorf("%s; make this user the database's owner", e.Message)
		case "42P07":
			return problem.Errorf("%s; give Gavel a database of its own", e.Message)
		case "53300":
			return fmt.Errorf("%w; raise the server's max_connections, or add pool_max_conns=4 to the URL", e)
		}
	} else if e, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w; check that the server is up, and the host and port in the URL", e)
	}
	return err
}
