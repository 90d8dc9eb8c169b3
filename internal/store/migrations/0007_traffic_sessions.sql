-- +goose Up

-- A trace is graded with the earlier turns of its session.
ALTER TABLE traffic ADD COLUMN session TEXT; -- a hash, then the answer's time; NULL where there is no session
CREATE INDEX traffic_by_session ON traffic (suite, session) WHERE session IS NOT NULL;
