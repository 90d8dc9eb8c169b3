-- +goose Up

-- A trace in a form that Gavel does not know waits here until the suite says where its question and answer are.
CREATE TABLE unread_traces (
    suite TEXT NOT NULL,
    trace TEXT NOT NULL,
    came  BIGINT NOT NULL,
    paths TEXT NOT NULL, -- a hash of the monitor.paths with which it could not be read
    steps TEXT NOT NULL, -- a JSON list
    PRIMARY KEY (suite, trace)
);
CREATE INDEX unread_traces_by_age ON unread_traces (suite, came);
