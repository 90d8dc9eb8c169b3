-- +goose Up

-- A file of a case or an answer is kept once, for as long as a run or a day of traffic uses it.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    data BYTEA NOT NULL
);

CREATE TABLE file_uses (
    sha256 TEXT NOT NULL,
    run_id BIGINT NOT NULL, -- 0 for traffic
    suite TEXT NOT NULL,
    day TEXT NOT NULL, -- '' for a run
    PRIMARY KEY (sha256, run_id, suite, day)
);
CREATE INDEX file_uses_by_run ON file_uses (run_id);
