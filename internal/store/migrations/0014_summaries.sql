-- +goose Up

-- The finished trial without its case and its answer, as JSON. Those were saved in transcripts when the answer arrived.
-- It is NULL where transcripts has the whole trial.
ALTER TABLE trials ADD COLUMN grading TEXT;

-- The revision goes up with every write that may replace or remove one of the run's finished trials.
CREATE TABLE revisions (run_id BIGINT PRIMARY KEY, revision BIGINT NOT NULL);

-- The summary of a large run, in parts. It can always be made again from the trials.
CREATE TABLE summaries (
    run_id   BIGINT NOT NULL,
    revealed BOOLEAN NOT NULL, -- whether it was made with the holdout revealed
    part     INTEGER NOT NULL,
    basis    TEXT NOT NULL,    -- a hash of what it was made from
    data     BYTEA NOT NULL,
    PRIMARY KEY (run_id, revealed, part)
);
