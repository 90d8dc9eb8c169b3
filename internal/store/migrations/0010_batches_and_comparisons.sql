-- +goose Up

-- A comparison is a run with an id below zero. This is the UID of its new side, and NULL in any other run.
ALTER TABLE runs ADD COLUMN compares TEXT;
CREATE INDEX runs_by_compared ON runs (compares);

-- A batch of model calls that a provider may still hold.
CREATE TABLE batches (
    suite    TEXT NOT NULL,
    endpoint TEXT NOT NULL,   -- a hash of the address and the model
    token    TEXT NOT NULL,
    started  BIGINT NOT NULL, -- Unix milliseconds
    batch    TEXT NOT NULL,   -- JSON
    PRIMARY KEY (suite, endpoint, token)
);

CREATE TABLE batch_results (
    suite    TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    item     TEXT NOT NULL,    -- a hash of the request, and the number of its try
    started  BIGINT NOT NULL,  -- of its batch
    used     INTEGER NOT NULL, -- 1 once a command has taken it
    spent    BIGINT,           -- when it stopped being offered to new commands
    result   TEXT NOT NULL,    -- JSON
    PRIMARY KEY (suite, endpoint, item)
);
